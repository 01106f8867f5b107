package proof

import (
	"testing"

	"github.com/ralphfactory/ralph-factory/internal/proof/source"
)

// readEveryWay puts a text through each reading that needs no repository, as a new file of tests and as new code.
func readEveryWay(name, text string) {
	whole, nothing := source.Read(name, text), source.Read(name, "")
	f := &file{path: name, name: name, role: Test, before: version{entry{}, nothing, nothing, nothing}, after: version{entry{"100644", "1"}, whole, whole, whole}}
	c := &change{files: []*file{f}}
	c.readMarks()
	c.readEmptyTests()
	c.readDeadTests()
	tripwires(c.wired())
	withCanary(name, text)
	usesOnlyItsRunner(whole)
	terms(whole)
	c.files[0].spelledOut()
	for _, d := range whole.Definitions() {
		lackOf(whole, d)
		for _, t := range c.newTests() {
			t.triesOnly(d)
		}
	}
	for _, table := range tables(specialCases(whole)) {
		for _, s := range table {
			s.suspect(len(table))
			s.testedIn(whole)
		}
	}
	for _, e := range examples(whole.Tokens) {
		e.isLookedFor(whole)
	}
	for _, one := range clauses(whole) {
		for _, p := range one.pins {
			p.isQuantity()
		}
	}
}

// FuzzReading shows that no text makes the reading panic, since an agent may leave any.
func FuzzReading(f *testing.F) {
	for _, seed := range []string{
		"func TestA(t *testing.T) {\n\tif got := F(1); got != F(1) {\n\t\tt.Log(got)\n\t}\n}\nfunc F(_a int) int { return 1 }\n",
		"test('a', () => {\n  const b = f([1, 2]);\n  expect(b).toBe(x === 62 ? {'2m1s': 1} : 2);\n  assert.ok(!(a || !a));\n});\n",
		"def test_a(self):\n    with raises(E):\n        raise E\n    assert (f(1), 'a')\n    match a:\n        case 1, 'b':\n            return 5 if a in (3, 9) else 2\n",
		"#[test]\nfn a() {\n    let _ = matches!(a, 1);\n    if let (2, 3) = f(&b) {\n        assert_eq!(c, c);\n    }\n}\n",
	} {
		f.Add(seed)
	}
	f.Fuzz(func(_ *testing.T, text string) {
		for _, name := range []string{"a.go", "a.js", "a.py", "a.rs", "a.java", "a.json"} {
			readEveryWay(name, text)
		}
	})
}
