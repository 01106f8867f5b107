package secret

import "testing"

func TestMask(t *testing.T) {
	m := New([]string{
		"API_KEY=sk-123456", "LONG_TOKEN=sk-123456-and-more", `db_password=p"a<ss\word`, "SHORT_KEY=1234567",
		"KEYBOARD=us-international", "PIN=8642", "SIGNING_SECRET=first-line\nsecond-line\n",
	}, []string{"PIN"})
	for text, want := range map[string]string{
		"a sk-123456, b sk-123456-and-more":   "a [masked:API_KEY], b [masked:LONG_TOKEN]",
		`p"a<ss\word {"x": "p\"a<ss\\word"}`:  `[masked:db_password] {"x": "[masked:db_password]"}`,
		`"p\"a\u003css\\word"`:                `"[masked:db_password]"`,
		"1234567 us-international 8642":       "1234567 us-international [masked:PIN]",
		`second-line "first-line\nsecond-lin`: `[masked:SIGNING_SECRET] "[masked:SIGNING_SECRET]\nsecond-lin`,
	} {
		if got := m.String(text); got != want || string(m.Bytes([]byte(text))) != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestTailMasksWhatIsLeftOfASecret(t *testing.T) {
	if got := New([]string{"MY_KEY=sk-AAAABBBB"}, nil).Tail("ABBBB and sk-AAAABBBB"); got != "[masked:MY_KEY] and [masked:MY_KEY]" {
		t.Errorf("got %q", got)
	}
}
