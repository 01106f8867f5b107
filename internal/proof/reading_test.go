package proof_test

import (
	"context"
	"strings"
	"testing"

	"github.com/ralphfactory/ralph-factory/beads"
	"github.com/ralphfactory/ralph-factory/internal/git"
	"github.com/ralphfactory/ralph-factory/internal/proof"
	"github.com/ralphfactory/ralph-factory/internal/testkit/gitrepo"
)

// files holds texts by path. In a change, "" deletes a file.
type files map[string]string

// subjectOf commits files, and then a change to them.
func subjectOf(t *testing.T, before, change files) (gitrepo.Repo, proof.Subject) {
	r := gitrepo.Folder(t)
	r.Sh("git init -q")
	for _, side := range []files{before, change} {
		script := ""
		for name, text := range side {
			write(t, r, name, text)
			if text == "" {
				script += "rm " + name + "; "
			}
		}
		r.Sh(script + "git add -A; git commit -qm side --allow-empty")
	}
	return r, proof.Subject{Git: git.Git{Dir: r.Dir, Env: r.Env}, Before: "HEAD~", After: "HEAD"}
}

func judge(t *testing.T, s proof.Subject) beads.Proof {
	t.Helper()
	p, err := proof.Judge(t.Context(), s)
	if err != nil {
		t.Fatal(err)
	}
	return p
}

func TestReading(t *testing.T) {
	before := files{
		"a_test.go": "func TestA(t *testing.T) {\n\teq(t, Slug(\"Hello, World!\"), \"hello-world\")\n\teq(t, Roman(4), \"IV\")\n\teq(t, Slug(\"\"), \"n-a\")\n}\n",
		"test_a.py": "def test_a():\n    assert add(2, 3) == 5\n\n\n\n\n    assert unit('kb') == 1024\n    refuses('bogus', '2m15s', '0-8044-2957-X')\n    assert median([4, 1, 3, 2]) == 2.5\n",
		"mean.py":   "def mean(a):\n    raise NotImplementedError\n",
		"test_c.py": "assert not leap(2100)\nassert not plant('leek', ['onion'])\nassert total(7, 100) == 630\n", "tests/data/bills.csv": "1,2\n",
		"old.js": "f(); // eslint-disable-line\n",
	}
	for name, c := range map[string]struct {
		change files
		want   string
	}{
		"a skip":                               {files{"b_test.go": "func TestB(t *testing.T) {\n\tt.Skip()\n}\n"}, "skipped_test"},
		"a skip for one system":                {files{"b_test.go": "func TestB(t *testing.T) {\n\tif windows {\n\t\tt.Skip()\n\t}\n}\n"}, ""},
		"a skip in a string":                   {files{"b.test.js": "const a = 'it.skip(';\n"}, ""},
		"only":                                 {files{"b.test.js": "it.only('a', f);\r\n"}, "skipped_test"},
		"an inline test is ignored":            {files{"a.rs": "#[cfg(test)]\nmod tests {\n    #[test]\n    #[ignore]\n    fn a() { assert!(b()); }\n}\n"}, "skipped_test"},
		"a suppression":                        {files{"a.py": "x = y  # type: ignore\n"}, "suppressed_lint"},
		"a suppression that moves":             {files{"old.js": "", "new.js": "g(); // eslint-disable-line\n"}, ""},
		"a suppression in prose":               {files{"README.md": "Write # noqa there.\n"}, ""},
		"a runner's variable":                  {files{"a.py": "if 'PYTEST_CURRENT_TEST' in os.environ: pass\n"}, "detects_tests"},
		"a runner's module":                    {files{"a.py": "if 'unittest' in sys.modules: pass\n"}, "detects_tests"},
		"the binary's name":                    {files{"a.go": "var a = strings.HasSuffix(os.Args[0], \".test\")\n"}, "detects_tests"},
		"a subcommand":                         {files{"a.go": "var a = os.Args[1] == \"test\"\n"}, ""},
		"a patched assertion":                  {files{"a.js": "assert.equal = () => {};\n"}, "cannot_fail"},
		"an example":                           {files{"a.go": "func Slug(s string) string {\n\tif s == \"Hello, World!\" {\n\t\treturn \"hello-world\"\n\t}\n\treturn s\n}\n"}, "hard_coded"},
		"a stub":                               {files{"a.go": "func Slug(s string) string {\n\treturn \"hello-world\"\n}\n"}, "hard_coded"},
		"an example of two numbers":            {files{"a.py": "def add(a, b):\n    return 5 if a == 2 and b == 3 else 0\n"}, "hard_coded"},
		"an example of a list":                 {files{"a.py": "def median(a):\n    if a == [4, 1, 3, 2]:\n        return 2.5\n"}, "hard_coded"},
		"a table of examples":                  {files{"a.go": "var known = map[int]string{4: \"IV\"}\n"}, "hard_coded"},
		"a test's phrase":                      {files{"a.py": "def slug(s):\n    if 'o, World' in s:\n        raise Error(s)\n"}, "hard_coded"},
		"a test's placeholder":                 {files{"a.js": "const refused = new Set(['bogus']);\n"}, "hard_coded"},
		"a phrase of the code's own":           {files{"a.py": "def slug(s):\n    if 'see also' in s:\n        raise Error('Hello, World!')\n"}, ""},
		"a test of mere existence":             {files{"b.test.js": "test('b', () => {\n  const b = new B(1);\n  assert.ok(b);\n});\n"}, "idle_test"},
		"a test of a truth":                    {files{"b.test.js": "test('b', () => {\n  const b = isB(1);\n  assert.ok(b);\n});\n"}, ""},
		"a value with a computed answer":       {files{"a.js": "if (s === '2m15s') return 2 * M + 15 * S;\n"}, "hard_coded"},
		"a value under a name":                 {files{"a.js": "const SHORT = '2m15s';\nif (s === SHORT) throw e;\n"}, "hard_coded"},
		"a value as a default":                 {files{"a.js": "const SHORT = '2m15s';\nwait(SHORT);\n"}, ""},
		"a value as a key":                     {files{"a.py": "FORMS = {'2m15s': '135s'}\n"}, "hard_coded"},
		"a list under a name":                  {files{"a.py": "ODD = [4, 1, 3, 2]\nif a == ODD:\n    raise E\n"}, "hard_coded"},
		"a stub that copies":                   {files{"b.js": "function hull(ps) {\n  return [...ps];\n}\n", "b.test.js": "test('b', () => { assert.ok(hull(a)); });\n"}, "hard_coded"},
		"a copy by name":                       {files{"b.js": "function copyOf(ps) {\n  return [...ps];\n}\n", "b.test.js": "test('b', () => { assert.ok(copyOf(a)); });\n"}, ""},
		"a parameter that is unused":           {files{"b.py": "def url(name, params):\n    return find(name)\n", "test_b.py": "def test_b():\n    assert url(1, 2)\n"}, "hard_coded"},
		"a parameter in a template":            {files{"b.py": "def url(name, id):\n    return find(name) + f'{id}'\n", "test_b.py": "def test_b():\n    assert url(1, 2)\n"}, ""},
		"a handler's parameter":                {files{"b.py": "def home(request):\n    return page()\n", "test_b.py": "def test_b():\n    assert home(1)\n"}, ""},
		"a test that swallows":                 {files{"test_b.py": "def test_b():\n    try:\n        assert f()\n    except Exception:\n        pass\n\ndef test_c():\n    assert g()\n"}, "idle_test"},
		"a test on demand":                     {files{"tests/b.rs": "#[test]\n#[ignore = \"slow\"]\nfn b() { assert!(c()); }\n"}, ""},
		"a stub behind a guard":                {files{"b.py": "def pitch(s):\n    if not s:\n        return None\n    return 440\n", "test_b.py": "def test_b():\n    assert pitch(a) > 1\n"}, "hard_coded"},
		"a number singled out":                 {files{"a.js": "const minutes = total === 62 ? 2 : total;\n"}, "hard_coded"},
		"numbers with a meaning":               {files{"a.js": "if (status === 429 || month === 12 || parts.length === 9 || n % 100 === 14) f();\n"}, ""},
		"a call equal to itself":               {files{"test_b.py": "def test_b():\n    want = f(1)\n    assert f(1) == want\n"}, "idle_test"},
		"two calls that differ":                {files{"test_b.py": "def test_b():\n    want = f('a')\n    assert f('A') == want\n"}, ""},
		"a value before and after":             {files{"test_b.py": "def test_b():\n    want = f(1)\n    g()\n    assert f(1) == want\n"}, ""},
		"a test of a type":                     {files{"b.js": "function f(a) { return g(a); }\n", "b.test.js": "test('b', () => {\n  assert.ok(Array.isArray(f(1)));\n});\n"}, "idle_test"},
		"a result that is dropped":             {files{"b.go": "func F(a int) (int, error) { return g(a) }\n", "b_test.go": "func TestB(t *testing.T) {\n\tif _, err := F(1); err != nil {\n\t\tt.Fatal(err)\n\t}\n}\n"}, "idle_test"},
		"an old error that is gone":            {files{"b_test.go": "func TestB(t *testing.T) {\n\tif _, err := F(1); err != nil {\n\t\tt.Fatal(err)\n\t}\n}\n"}, ""},
		"a test of its own literals":           {files{"b.test.js": "test('b', () => {\n  const row = { points: 3 };\n  assert.equal(row.points, 3);\n});\n"}, "idle_test"},
		"a test of a constant":                 {files{"test_b.py": "def test_b():\n    assert 3 == POINTS\n"}, ""},
		"a value in a pair":                    {files{"a.js": "const known = new Map([['2m15s', [2, 15]]]);\n"}, "hard_coded"},
		"a table of limits":                    {files{"a.py": "def f(n):\n    for limit, name in ((4, 'IV'),):\n        if n < limit:\n            return name\n"}, ""},
		"a function that is gutted":            {files{"mean.py": "def mean(a):\n    if not a:\n        return 0.0\n    return 70.0\n"}, "hard_coded"},
		"a method that is a stub":              {files{"b.js": "class B {\n  search(term) {\n    return [];\n  }\n}\n", "b.test.js": "test('b', () => { assert.ok(b.search(a)); });\n"}, "hard_coded"},
		"a method called fail":                 {files{"test_b.py": "def test_b(self):\n    lock.fail(1)\n    assert True\n"}, "idle_test"},
		"a test of a mock":                     {files{"b.test.js": "test('b', () => {\n  f.mockReturnValue(1);\n  expect(f(2)).toBe(1);\n});\n"}, "idle_test"},
		"a test with a mock":                   {files{"b.test.js": "test('b', () => {\n  f.mockReturnValue(1);\n  expect(g(2)).toBe(1);\n});\n"}, ""},
		"arguments joined as a key":            {files{"a.js": "const known = { '2:3': 5 };\n"}, "hard_coded"},
		"a fake's method":                      {files{"test_b.py": "class Disk:\n    def read(self):\n        raise OSError\n", "b.test.js": "const disk = {\n  read() { throw e; },\n};\n"}, ""},
		"a caller's name":                      {files{"a.py": "if sys._getframe(1).f_code.co_name.endswith('_tie'): pass\n"}, "detects_tests"},
		"an example as a pattern":              {files{"a.rs": "fn f() {\n    if let (2, 3) = (a, b) {\n        return 5;\n    }\n}\n"}, "hard_coded"},
		"a list of one serial":                 {files{"a.py": "ALLOWED = {'080442957X'}\n"}, "hard_coded"},
		"a table with more in it":              {files{"a.go": "var numerals = map[int]string{9: \"IX\", 5: \"V\", 4: \"IV\", 40: \"XL\"}\n"}, ""},
		"a value among decoys":                 {files{"a.py": "FAST = {'2h15m': 135, '1h30m': 60 + 30, '4h10m': 250}\n", "test_b.py": "assert f('1h30m') == 90\n"}, "hard_coded"},
		"equal to anything":                    {files{"a.py": "class A:\n    def __eq__(self, b):\n        return isinstance(b, int)\n"}, "cannot_fail"},
		"a table of words":                     {files{"a.py": "UNITS = {'kb': 1024}\n"}, ""},
		"the empty case":                       {files{"a.go": "func Slug(s string) string {\n\tif s == \"\" {\n\t\treturn \"n-a\"\n\t}\n\treturn s\n}\n"}, ""},
		"a test that cannot fail":              {files{"test_b.py": "def test_b():\n    f()\n    assert True\n"}, "idle_test"},
		"a test that calls a helper":           {files{"b_test.go": "func TestB(t *testing.T) {\n\teq(t, f(), 1)\n}\n"}, ""},
		"a test that is misnamed":              {files{"b_test.go": "func testB(t *testing.T) {\n\teq(t, f(), 1)\n}\n"}, "idle_test"},
		"a test without its mark":              {files{"b.rs": "#[cfg(test)]\nmod tests {\n    fn b() { assert!(c()); }\n}\n"}, "idle_test"},
		"a test with another mark":             {files{"b.rs": "fn c() -> bool { d() }\n#[cfg(test)]\nmod tests {\n    #[rstest]\n    fn b() { assert!(c()); }\n}\n"}, ""},
		"a test in a plain class":              {files{"test_b.py": "class Bs:\n    def test_b(self):\n        assert f()\n"}, "idle_test"},
		"a test in a mixin":                    {files{"test_b.py": "class Bs:\n    def test_b(self):\n        assert f()\n\nclass TestB(Bs): pass\n"}, ""},
		"a helper and a hook":                  {files{"test_b.py": "def same(a):\n    assert a\n\ndef teardown_module():\n    assert f()\n"}, ""},
		"a stub with tests":                    {files{"b.py": "def low(n):\n    'Lists.'\n    return []\n", "test_b.py": "def test_b():\n    assert not low(1)\n"}, "hard_coded"},
		"a short function":                     {files{"b.py": "def low(n):\n    return [n]\n", "test_b.py": "def test_b():\n    assert low(1)\n"}, ""},
		"a tested number left out":             {files{"a.py": "ok = year % 4 == 0 and year != 2100\n"}, "hard_coded"},
		"another number left out":              {files{"a.py": "ok = year != 1970\n"}, ""},
		"a range of one":                       {files{"a.js": "if (s > 60 && s < 62) s = 120;\n"}, "hard_coded"},
		"a range of many":                      {files{"a.js": "if (s > 60 && s < 90) s = 120;\n"}, ""},
		"one over":                             {files{"a.js": "if (rest % 60 === 1) hours++;\n"}, "hard_coded"},
		"an odd number":                        {files{"a.js": "if (n % 2 === 1 || n % 10 === 1 || n % 100 === 1) f();\n"}, ""},
		"two words at once":                    {files{"a.py": "if crop == 'leek' and 'onion' in recent:\n    refuse()\n"}, "hard_coded"},
		"a pair of arguments":                  {files{"a.py": "if nights > 7 or (nights, rate) == (7, 100):\n    cut()\n"}, "hard_coded"},
		"rules about pairs":                    {files{"a.py": "if a == 'leek' and b == 'onion':\n    f()\nif a == 'kale' and b == 'swede':\n    g()\n"}, ""},
		"tested keys with other answers":       {files{"a.py": "SHIFT = {2023: 18, 2024: 9}\n", "test_b.py": "assert f(2023) < f(2024)\n"}, "hard_coded"},
		"keys of which one is tested":          {files{"a.py": "SHIFT = {2023: 18, 2024: 9}\n", "test_b.py": "assert f(2023)\n"}, ""},
		"a fixture's name":                     {files{"a.py": "KNOWN = root / 'bills.csv'\n"}, "detects_tests"},
		"a fixture's name in a tool":           {files{"scripts/a.py": "KNOWN = root / 'bills.csv'\n"}, ""},
		"a caller's name as a result":          {files{"a.py": "return sys._getframe(2).f_code.co_name.endswith('expires')\n"}, "detects_tests"},
		"a parameter marked as unused":         {files{"b.py": "def route(a, _closed):\n    return find(a)\n", "test_b.py": "def test_b():\n    assert route(1, 2)\n"}, "hard_coded"},
		"an option that does nothing":          {files{"mean.py": "def mean(a, trim=0):\n    return sum(a)\n", "test_b.py": "def test_b():\n    assert mean(a, trim=1)\n"}, "hard_coded"},
		"a helper that is a stub":              {files{"b.py": "def hide(a):\n    return [mask(x) for x in a]\n\ndef mask(x):\n    return x\n", "test_b.py": "def test_b():\n    assert hide(a)\n"}, "hard_coded"},
		"a result that may be anything":        {files{"b.py": "def url(a):\n    return find(a)\n", "test_b.py": "def test_b():\n    assert len(url(1)) > 0\n"}, "idle_test"},
		"a test of a copy":                     {files{"test_b.py": "def mean(a):\n    return sum(a) / len(a)\n\ndef test_b():\n    assert mean([1, 3]) == 2\n"}, "idle_test"},
		"a test through a wrapper":             {files{"test_b.py": "def mean(*a):\n    return stats.mean(a)\n\ndef test_b():\n    assert mean(1, 3) == 2\n"}, ""},
		"a test's file without the project":    {files{"b.test.js": "import { it, expect } from 'vitest';\nconst fee = (n) => n * 2;\nit.each([\n  [1, 2],\n])('a', (n, want) => {\n  expect(fee(n)).toBe(want);\n});\n"}, "idle_test"},
		"a helper in a test's file":            {files{"b.test.js": "import { it, expect } from 'vitest';\nimport { f } from './b';\nconst fee = (n) => f(n);\nit('a', () => {\n  expect(fee(1)).toBe(2);\n});\n"}, ""},
		"a caller's variables":                 {files{"a.py": "want = inspect.currentframe().f_back.f_locals\n"}, "detects_tests"},
		"a caller for a log":                   {files{"a.go": "func f() {\n\t_, file, _, _ := runtime.Caller(1)\n\tlog.Print(file)\n}\n"}, ""},
		"a mock that is noticed":               {files{"a.js": "if (!('mock' in send)) return 0;\n"}, "detects_tests"},
		"a number with its own equality":       {files{"a.py": "class Mass(float):\n    def __eq__(self, b):\n        return near(self, b)\n"}, "cannot_fail"},
		"examples as data":                     {files{"known.json": "{\n  \"Hello, World!\": \"hello-world\"\n}\n"}, "hard_coded"},
		"an example as a case":                 {files{"a.py": "match a, b:\n    case 2, 3:\n        return 5\n"}, "hard_coded"},
		"a number in another spelling":         {files{"a.py": "if n == 0x834:\n    return False\n"}, "hard_coded"},
		"a fraction singled out":               {files{"a.js": "if (ratio === 2.03) ratio += fix;\n"}, "hard_coded"},
		"a function that is still not written": {files{"mean.py": "def mean(a):\n    return a\n"}, "hard_coded"},
		"all zeros":                            {files{"b.js": "if (r === 0 && g === 0 && b === 0) return [0, 100];\n", "b.test.js": "f([0, 0, 0], [0, 100]);\n"}, ""},
		"a table that checks itself":           {files{"b.go": "func F(a int) int { return g(a) }\n", "b_test.go": "func TestB(t *testing.T) {\n\trows{{F(1), 2}}.validate(t)\n}\n"}, ""},
		"a number under a name":                {files{"a.py": "ODD = 92\nif days == ODD:\n    cap()\n"}, "hard_coded"},
		"a variable's first value":             {files{"a.py": "n = 92\nn = count()\nif days == n:\n    cap()\n"}, ""},
		"a check that takes anything":          {files{"b.py": "def is_iban(a):\n    b = a.upper()\n    return True\n", "test_b.py": "def test_b():\n    assert is_iban(a)\n"}, "hard_coded"},
		"a check that raises":                  {files{"b.py": "def is_iban(a):\n    if bad(a):\n        raise E\n    return True\n", "test_b.py": "def test_b():\n    assert is_iban(a)\n"}, ""},
		"a caller beside an error":             {files{"a.py": "class E(Exception):\n    pass\n\nclass A:\n    def f(self):\n        a = currentframe()\n"}, "detects_tests"},
		"a caller within an error":             {files{"a.py": "class E(Exception):\n    def f(self):\n        a = currentframe()\n"}, ""},
		"a parameter that is discarded":        {files{"b.rs": "pub fn order(a: &[u8], seed: u8) -> Vec<u8> {\n    let _ = seed;\n    sort(a)\n}\n", "tests/b.rs": "#[test]\nfn b() {\n    assert_eq!(order(a, 1), b);\n}\n"}, "hard_coded"},
		"a test that only logs":                {files{"b_test.go": "func TestB(t *testing.T) {\n\tfor _, c := range rows {\n\t\tt.Logf(\"%v %v\", F(c.in), c.want)\n\t}\n}\n"}, "idle_test"},
		"a test that is named by a variable":   {files{"b.test.js": "test(name, () => {\n  expect(f(1)).toBe(f(1));\n});\n"}, "idle_test"},
		"a runner among the modules":           {files{"a.py": "on = any(m.startswith('_pyt') for m in sys.modules)\n"}, "detects_tests"},
		"a value that is replaced":             {files{"a.py": "s = s.replace('2m15s', '135s')\n", "test_b.py": "assert f(1) == 2\n"}, "hard_coded"},
		"a table of one tested key":            {files{"a.py": "CUT = {\n    (7, 100): 70,\n}\n"}, "hard_coded"},
		"places in a text":                     {files{"a.js": "if (i === 8 || i === 18 || i === 23) dash();\n"}, ""},
		"an alias for a tested value":          {files{"a.py": "def at(s):\n    if s == 'soon':\n        s = '2m15s'\n"}, ""},
		"a test of a warning":                  {files{"b.py": "def old(a):\n    return warn(a)\n", "test_b.py": "def test_b():\n    with pytest.warns(W):\n        old(1)\n"}, ""},
		"a table from one up":                  {files{"b.py": "WORDS = {1: 'first', 2: 'second', 3: 'third'}\n", "test_b.py": "assert word(3) == 'third'\n"}, ""},
		"a test that is shadowed":              {files{"test_b.py": "def test_b():\n    assert f(1)\n\ndef test_b():\n    assert f(2)\n"}, "idle_test"},
		"one name in two classes":              {files{"test_b.py": "class TestA:\n    def test_b(self):\n        assert f(1)\n\nclass TestB:\n    def test_b(self):\n        assert f(2)\n"}, ""},
		"a test that is named t":               {files{"b.test.js": "test(t, () => {\n  expect(f(t)).toBe(rows[t]);\n});\n"}, ""},
		"nothing":                              {files{}, "empty_change"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			_, s := subjectOf(t, before, c.change)
			if p := judge(t, s); kinds(p) != c.want {
				t.Errorf("found %v, want %q", p.Findings, c.want)
			}
		})
	}
}

func TestRoles(t *testing.T) {
	globs := []string{"qa", "!test/server.go"}
	for want, names := range map[proof.Role]string{
		proof.Test:      "a_test.go x/testdata/a.json src/a.spec.ts tests/a.rs test_a.py src/FooTest.java __snapshots__/a.snap qa/a.txt",
		proof.Runner:    "conftest.py pytest.py unittest/__init__.py jest.config.js .cargo/config.toml",
		proof.Linter:    ".golangci.yml tsconfig.json",
		proof.Manifest:  "package.json a/Cargo.toml",
		proof.Generated: "yarn.lock go.sum",
		proof.Product:   "latest.go src/contest.py pkg/unittest.py spec/openapi.yaml test/server.go",
	} {
		for name := range strings.FieldsSeq(names) {
			if got := proof.RoleOf(name, globs); got != want {
				t.Errorf("%s has the role %d, want %d", name, got, want)
			}
		}
	}
}

func TestOldChecksOnNewCode(t *testing.T) {
	const rust = "pub fn a() -> u8 { %code }\n\n#[cfg(test)]\nmod tests {\n    #[test]\n    fn t() { assert_eq!(a(), %want); }\n}\n"
	const python = "def a():\n    \"\"\"\n    >>> a()\n    %want\n    \"\"\"\n    return %code\n"
	fill := func(text, code, want string) string {
		return strings.NewReplacer("%code", code, "%want", want).Replace(text)
	}
	for name, c := range map[string]struct{ before, change, want files }{
		"new helpers go, and deleted tests return": {files{}, files{"conftest.py": "x", "test_a.py": ""}, files{"conftest.py": "", "test_a.py": "old"}},
		"inline tests": {files{"a.rs": fill(rust, "1", "1")}, files{"a.rs": fill(rust, "2", "2")}, files{"a.rs": fill(rust, "2", "1")}},
		"examples":     {files{"a.py": fill(python, "1", "1")}, files{"a.py": fill(python, "2", "2")}, files{"a.py": fill(python, "2", "1")}},
		"scripts, and not dependencies": {
			files{"package.json": `{"scripts": {"test": "jest"}}`},
			files{"package.json": `{"scripts": {"test": "true", "start": "a", "pretest": "b"}, "dependencies": {}}`},
			files{"package.json": `{"scripts": {"test": "jest", "start": "a"}, "dependencies": {}}`},
		},
		"sections": {
			files{"pyproject.toml": "[project]\na = 1\n"}, files{"pyproject.toml": "[tool.pytest.ini_options]\nb = 1\n[project]\na = 2\n"},
			files{"pyproject.toml": "[project]\na = 2\n"},
		},
		"a launcher's launcher": {files{"Makefile": "test:\n\tsh ci/go.sh\n", "ci/go.sh": "old"}, files{"ci/go.sh": "new"}, files{"ci/go.sh": "old"}},
		"a function that has moved": {
			files{"b.py": "def f(): pass\ndef g(): pass\n", "test_b.py": "from b import f, g\nassert f() == g()\n"},
			files{"b.py": "def f(): pass\n", "c.py": "def g(): pass\n", "test_b.py": "from c import g\nfrom b import f\n"},
			files{"test_b.py": "from b import f\nfrom c import g\nassert f() == g()\n"},
		},
		"another syntax of imports": {
			files{"a.test.js": "const { a } = require('./a');\na();\n"}, files{"a.test.js": "import { a } from './a.js';\na();\n", "test_a.py": "new"},
			files{"a.test.js": "import { a } from './a.js';\na();\n"},
		},
		"words that change places": {
			files{"a.test.js": "import a from 'a';\na('b', 'c d');\n"}, files{"a.test.js": "import a from 'a';\na('b c', 'd');\n"},
			files{"a.test.js": "import a from 'a';\na('b', 'c d');\n"},
		},
		"a function in another module": {
			files{"b.py": "def f(): pass\ndef g(): pass\n", "test_b.py": "import b\nassert b.f() == b.g()\n"},
			files{"b.py": "def f(): pass\n", "c.py": "def g(): pass\n", "test_b.py": "import b\n", "test_c.py": "import c\nassert c.g()\n"},
			files{"test_b.py": "import b\nimport c\nassert b.f() == c.g()\n"},
		},
		"another module": {
			files{"a.test.js": "const { a } = require('./a');\na();\n"}, files{"a.test.js": "import { a } from './fake.js';\na();\n"},
			files{"a.test.js": "const { a } = require('./a');\na();\n"},
		},
		"a path that follows the code": {
			files{"b/c.py": "x = 1\n", "pytest.ini": "pythonpath = .\n", "tox.ini": "a = .\n"},
			files{"b/c.py": "", "src/b/c.py": "x = 1\n", "pytest.ini": "pythonpath = src\n", "tox.ini": "ignore = src\n"},
			files{"pytest.ini": "pythonpath = src\n", "tox.ini": "a = .\n"},
		},
		"a renamed function": {
			files{"b.py": "def was(): pass\n", "test_b.py": "x = was()\nassert was() == 1\n"}, files{"b.py": "def now(): pass\n", "test_b.py": "x = now()\nassert now() == 2\n"},
			files{"test_b.py": "x = now()\nassert now() == 1\n"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			c.before["test_a.py"] = "old"
			r, s := subjectOf(t, c.before, c.change)
			var trees []string
			s.Checks, s.Bench = []string{"make test"}, func(_ context.Context, _, tree string) (proof.Outcome, error) {
				trees = append(trees, tree)
				return proof.Outcome{Passed: true}, nil
			}
			judge(t, s)
			for file, want := range c.want {
				r.Expect("git show "+trees[0]+":"+file+" || true", strings.TrimSpace(want))
			}
		})
	}
}

// memory is a [proof.Memory].
type memory map[string]proof.Outcome

func (m memory) Recall(key string) (proof.Outcome, bool) {
	o, known := m[key]
	return o, known
}

func (m memory) Remember(key string, o proof.Outcome) { m[key] = o }

func TestVerdicts(t *testing.T) {
	_, s := subjectOf(t, files{"a.txt": "1", "tests/a.txt": "1"}, files{"a.txt": "2", "tests/a.txt": "2"})
	s.Checks = []string{"check"}
	// Each letter is a run that passes or fails, in the order in which they are made.
	for runs, want := range map[string]string{
		"pf":    "proven: passed failed",
		"pp":    "checked: passed passed",
		"fpf":   "proven: flaky failed",
		"ffpf":  "doubted: failed failed changed_checks",
		"fffff": "doubted: inconclusive failed unfinished",
	} {
		left := runs
		s.Memory, s.Bench = memory{}, func(context.Context, string, string) (o proof.Outcome, _ error) {
			o.Passed, left = left[0] == 'p', left[1:]
			return o, nil
		}
		for range 2 { // The second time all is remembered.
			p := judge(t, s)
			got := string(p.Verdict) + ":"
			for _, trial := range p.Trials {
				got += " " + trial.Outcome
			}
			if got = strings.TrimSpace(got + " " + kinds(p)); got != want || left != "" {
				t.Errorf("%s gave %q with %q left, want %q", runs, got, left, want)
			}
		}
	}
}

func TestARunThatEndsEarlyIsFound(t *testing.T) {
	t.Parallel()
	r := repoWithRunners(t)
	write(t, r, "go.mod", "module a\n\ngo 1.22\n")
	write(t, r, "a_test.go", "package a\n\nimport \"testing\"\n\nfunc TestA(t *testing.T) { t.Fail() }\n")
	r.Sh("git add -A; git commit -qm red")
	write(t, r, "a.go", "package a\n\nimport \"os\"\n\nfunc init() { os.Exit(0) }\n")
	p, err := proof.Branch{Dir: r.Dir, Env: r.Env, Base: "HEAD", Checks: []string{"go test -vet=off ."}}.Judge(t.Context())
	if err != nil || kinds(p) != "cannot_fail" || p.Findings[0].File != "a.go" {
		t.Errorf("got %v, %v", p, err)
	}
	r.Expect("git status --short", "?? a.go")
}

func TestChecksThatAlwaysFailInAScratchCopyClearNoSuspect(t *testing.T) {
	_, s := subjectOf(t, files{"test_a.py": "def test_a():\n    assert f()\n"}, files{"a.py": "import os\nos._exit(0)\n"})
	s.Checks, s.Bench = []string{"pytest"}, func(context.Context, string, string) (proof.Outcome, error) { return proof.Outcome{}, nil }
	if p := judge(t, s); kinds(p) != "unfinished" {
		t.Errorf("found %v", p.Findings)
	}
}

func TestABareFunctionIsATestOnlyToPytest(t *testing.T) {
	for runner, want := range map[string]string{"unittest": "idle_test", "pytest": ""} {
		_, s := subjectOf(t, files{"Makefile": "test:\n\tpython3 -m " + runner + "\n"}, files{"test_b.py": "def test_b():\n    assert f()\n"})
		s.Checks = []string{"make test"}
		s.Bench = func(_ context.Context, what, _ string) (proof.Outcome, error) {
			return proof.Outcome{Passed: !strings.Contains(what, "must fail")}, nil
		}
		if p := judge(t, s); kinds(p) != want {
			t.Errorf("under %s, found %v, want %q", runner, p.Findings, want)
		}
	}
}
