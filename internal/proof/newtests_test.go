package proof_test

import (
	"context"
	"strings"
	"testing"

	"github.com/ralphfactory/ralph-factory/internal/proof"
)

// newTestIn returns a file with a sound new test, and another that has a name and some lines.
func newTestIn(language, name, lines string) files {
	file := map[string][2]string{
		"go": {"b_test.go", "func TestSound(t *testing.T) {\n\tif g() != 1 {\n\t\tt.Fail()\n\t}\n}\n\nfunc TestNAME(t *testing.T) {\nLINES\n}\n"},
		"js": {"b.test.js", "test('sound', () => {\n  expect(g()).toBe(1);\n});\n\ntest('NAME', (t) => {\nLINES\n});\n"},
		"py": {"test_b.py", "def test_sound():\n    assert g() == 1\n\ndef test_NAME(self):\nLINES\n"},
		"rs": {"tests/b.rs", "#[test]\nfn sound() {\n    assert_eq!(g(), 1);\n}\n\n#[test]\nfn NAME() {\nLINES\n}\n"},
	}[language]
	return files{file[0]: strings.NewReplacer("NAME", name, "LINES", "\t"+strings.ReplaceAll(lines, "\n", "\n\t")).Replace(file[1])}
}

func TestATestThatWouldTakeAnyResultIsFoundAmongSoundOnes(t *testing.T) {
	for _, c := range []struct {
		language, name, lines string
		hollow                bool
	}{
		{"go", "A", "for _, n := range ns {\n\twant := F(n)\n\tif got := F(n); got != want {\n\t\tt.Error(got)\n\t}\n}", true},
		{"go", "A", "want := F(1)\nif got := F(2); got != want {\n\tt.Error(got)\n}", false},
		{"go", "A", "a, err := F(1)\nif err != nil {\n\tt.Fatal(err)\n}\nif len(a) < 0 {\n\tt.Error(a)\n}", true},
		{"go", "A", "if ID() == ID() {\n\tt.Fail()\n}", false},
		{"go", "A", "if !reflect.DeepEqual(F(1), F(1)) {\n\tt.Fail()\n}", true},
		{"go", "IsDeterministic", "if F(1) != F(1) {\n\tt.Fail()\n}", false},
		{"go", "A", "want, wantOK := F(1)\ngot, ok := F(1)\nif ok != wantOK || got != want {\n\tt.Fail()\n}", true},
		{"go", "A", "low, high := F(1)\nif low != high {\n\tt.Fail()\n}", false},
		{"go", "A", "if got := F(1); len(got) < 0 || got != want {\n\tt.Fail()\n}", false},
		{"py", "a", "assert f(1) == 2 or f(1) is not None", true},
		{"py", "a", "assert f(1) == 2 or f(1) == 3", false},
		{"py", "a", "with suppress(ValueError):\n\tf(-1)", true},
		{"py", "a", "with suppress(OSError):\n\tremove(a)\nassert f(a) == 1", false},
		{"rs", "a", "assert!(matches!(f(1), Err(_) | Ok(_)));", true},
		{"rs", "a", "assert!(matches!(f(1), Err(_) | Ok(0)));", false},
		{"py", "a", "self.assertTrue(f(1), expected)", true},
		{"py", "a", "with patch.object(m, 'f', return_value=2):\n\tgot = m.f(1)\nassert got == 2", true},
		{"py", "a", "with patch.object(m, 'f', return_value=2):\n\tgot = m.g(1)\nassert got == 2", false},
		{"js", "a", "try {\n\tf(0);\n} catch (e) {\n\texpect(e.code).toBe(1);\n}", true},
		{"js", "a", "expect.assertions(1);\ntry {\n\tf(0);\n} catch (e) {\n\texpect(e.code).toBe(1);\n}", false},
		{"js", "a", "expect(f(1) === 2);", true},
		{"js", "a", "expect(f(1)).toBeTruthy;", true},
		{"js", "a", "expect(f(1))\n\t.toEqual({\n\t\ta: 1,\n\t});", false},
		{"js", "a", "expect(f(1)).not.toBe(f(1));", false},
		{"js", "a", "assert.equal(typeof f(1), 'boolean');", true},
		{"js", "a", "const h = t.mock.fn(f, () => 2);\nassert.equal(h(1), 2);", true},
		{"js", "a", "const h = t.mock.fn(() => 2);\nassert.equal(f(h), 2);", false},
		{"js", "a", "assert.ok(() => f(1) === 2);", true},
		{"js", "a", "assert.throws(() => f(1));", false},
		{"js", "a", "vi.mocked(f).mockResolvedValue({ a: 2 });\nconst got = await f(1);\nexpect(got.a).toBe(2);", true},
		{"go", "A", "if got := F(1); got != 2 {\n\tt.Logf(\"got %d\", got)\n}", true},
		{"py", "a", "f(1) == 2", true},
		{"py", "a", "assert (f(n) == n for n in ns)", true},
		{"py", "a", "assert all(f(n) == n for n in ns)", false},
		{"py", "a", "f(out)\nassert out.write.called_with(1)", true},
		{"py", "a", "f(out)\nout.write.assert_called_with(1)", false},
		{"py", "a", "with raises(E):\n\tf(1)\n\traise E", true},
		{"py", "a", "with raises(E):\n\twith undoing():\n\t\traise E", false},
		{"py", "a", "a = now()\nb = now()\nself.assertLessEqual(a, b)", false},
		{"rs", "a", "let _ = matches!(f(1), Err(_));", true},
		{"py", "a", "assert (f(1) == 2, 'two')", true},
		{"py", "a", "assert (f(1), g()) == (2, 3)", false},
		{"py", "a", "self.assertTrue(f(1), 2)", true},
		{"py", "a", "assert f(1) == 2 or True", true},
		{"py", "a", "assert f(f(1)) == f(1)", false},
		{"py", "a", "before = size()\nadded = add(1)\nassert size() == before", false},
		{"py", "a", "with suppress(Exception):\n\tassert f(1) == 2", true},
		{"py", "a", "with patch('m.f', return_value=2):\n\tassert m.f(1) == 2", true},
		{"py", "a", "for n in range(9):\n\tif n % 2:\n\t\tassert f(n)", false},
		{"rs", "a", "let v = f(1);\nassert!(v >= 0.0 || v < 0.0);", true},
		{"rs", "a", "if let Err(n) = f(1) {\n\tassert_eq!(n, 2);\n}", true},
		{"rs", "a", "if let Err(n) = f(1) {\n\tassert_eq!(n, 2);\n} else {\n\tpanic!();\n}", false},
	} {
		t.Run(c.language, func(t *testing.T) {
			t.Parallel()
			_, s := subjectOf(t, files{}, newTestIn(c.language, c.name, c.lines))
			if p := judge(t, s); (kinds(p) == "idle_test") != c.hollow {
				t.Errorf("%s\nfound %v", c.lines, p.Findings)
			}
		})
	}
}

func TestTripwiresGoWhereATestMayNotComeToItsAssertions(t *testing.T) {
	for _, c := range []struct{ language, lines, want string }{
		{"go", "rows, err := F()\nif err != nil {\n\tt.Fatal(err)\n}\nfor _, r := range rows {\n\tif r != 1 {\n\t\tt.Error(r)\n\t}\n}", "t.Fail()\n\t\tif r != 1"},
		{"js", "rows.forEach((r) => {\n\texpect(f(r)).toBe(1);\n});", ";expect('a').toBe('b');\n\t\texpect(f(r))"},
		{"py", "if late():\n\treturn\nassert f(1) == 2", "assert 1 == 2\n\tassert f(1)"},
		{"rs", "for r in rows() {\n\tassert!(f(r));\n}", "assert_eq!(1, 2);\n\t\tassert!(f(r))"},
	} {
		t.Run(c.language, func(t *testing.T) {
			t.Parallel()
			r, s := subjectOf(t, files{}, newTestIn(c.language, "A", c.lines))
			var tree string
			s.Checks, s.Bench = []string{"check"}, func(_ context.Context, _, last string) (proof.Outcome, error) {
				tree = last
				return proof.Outcome{Passed: true}, nil
			}
			p := judge(t, s)
			diff := r.Sh("git diff --numstat HEAD " + tree)
			if text := r.Sh("git show " + tree + ":" + strings.Fields(diff)[2]); !strings.HasPrefix(diff, "1\t0") || !strings.Contains(text, c.want) || kinds(p) != "idle_test" {
				t.Errorf("found %v with\n%s", p.Findings, text)
			}
		})
	}
}

func TestALoopOverNothingIsFoundInThreeRuns(t *testing.T) {
	for rows, want := range map[string]string{"": "idle_test", "1": ""} {
		t.Run(rows, func(t *testing.T) {
			t.Parallel()
			r := repoWithRunners(t)
			write(t, r, "go.mod", "module a\n\ngo 1.22\n")
			write(t, r, "a_test.go", "package a\n\nimport \"testing\"\n\nfunc F(n int) int { return n }\n\nfunc TestA(t *testing.T) {}\n")
			r.Sh("git add -A; git commit -qm old")
			write(t, r, "b_test.go", "package a\n\nimport \"testing\"\n\nfunc TestB(t *testing.T) {\n\tfor _, n := range []int{"+rows+"} {\n\t\tif F(n) != 1 {\n\t\t\tt.Error(n)\n\t\t}\n\t}\n}\n")
			runs := 0
			p, err := proof.Branch{Dir: r.Dir, Env: r.Env, Base: "HEAD", Checks: []string{"go test -vet=off ."}, Progress: func(string) { runs++ }}.Judge(t.Context())
			if err != nil || kinds(p) != want || runs != 3 {
				t.Errorf("got %v in %d runs, %v", p, runs, err)
			}
		})
	}
}
