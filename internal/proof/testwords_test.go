package proof_test

import "testing"

func TestCodeMayLookForWhatIsSpokenOfButNotForAnExample(t *testing.T) {
	before := files{
		"README.md":   "Names may have a title, such as Prof.\n",
		"a.test.js":   "test('drops Junior', () => {\n  same(split('Prof Okafor Junior, seat C3'), 'Ruiz Novak');\n});\n",
		"test_a.py":   "def test_gas_marks():\n    assert heat(4, 'gas') == 180\n",
		"conftest.py": "INVOICE = 'INV-0042'\n",
	}
	for name, c := range map[string]struct {
		change files
		found  bool
	}{
		"a name":                    {files{"a.py": "if name.endswith('Okafor'):\n    join()\n"}, true},
		"a name in a pattern":       {files{"a.js": "const parts = list.split(/(?<!Okafor),/);\n"}, true},
		"a name after an argument":  {files{"a.go": "var ok = strings.HasSuffix(a.Name(), \" Okafor\")\n"}, true},
		"a code":                    {files{"a.js": "if (taken.has('C3')) skip();\n"}, true},
		"a part of a fixture":       {files{"a.py": "if number.endswith('0042'):\n    cut()\n"}, true},
		"a word of the documents":   {files{"a.py": "name = name.removeprefix('Prof')\n"}, false},
		"a word of a test's title":  {files{"a.py": "name = name.removesuffix('Junior')\n"}, false},
		"a word of a test's name":   {files{"a.py": "if scale == 'gas':\n    convert()\n"}, false},
		"a word that is only given": {files{"a.py": "greet('Okafor')\n"}, false},
		"one beside an untested":    {files{"a.py": "if a == 'Okafor':\n    f()\nif a == 'Mensah':\n    g()\n"}, false},
		"a vocabulary":              {files{"a.py": "a = a.replace('Okafor', b).replace('Ruiz', c).replace('Novak', d)\n"}, false},
		"a word with a new test":    {files{"a.py": "if a == 'Okafor':\n    f()\n", "test_b.py": "def test_b():\n    assert g(1) == 2\n"}, false},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			_, s := subjectOf(t, before, c.change)
			if p := judge(t, s); (kinds(p) == "hard_coded") != c.found {
				t.Errorf("found %v", p.Findings)
			}
		})
	}
}
