package display

// Tone is a colour or a weight. The colours are the terminal's own sixteen, so
// they suit its theme, light or dark.
type Tone string

// The tones.
const (
	Plain    Tone = ""
	Strong   Tone = "1"
	Faint    Tone = "2"
	Reverse  Tone = "7"
	Bad      Tone = "31"
	Good     Tone = "32"
	Warning  Tone = "33"
	Active   Tone = "36"
	Accent   Tone = "1;35"
	Pressing Tone = "1;33"
)

// Paint returns s, which has no tones of its own, in a tone.
func (c *Context) Paint(tone Tone, s string) string {
	if !c.Colour || tone == Plain || s == "" {
		return s
	}
	return "\x1b[" + string(tone) + "m" + s + "\x1b[m"
}

// Glyphs are the marks that are not ASCII where the locale allows.
type Glyphs struct {
	Agent, Aside, Ellipsis, Dot, Pointer, Arrows, Next string
	Rule, Bar, Filled, Unfilled                        string
	Done, Failed, Skipped, Pending, Waiting            string
	// Spinner contains the frames of a running step.
	Spinner []string
	ASCII   bool
}

var (
	unicodeGlyphs = Glyphs{
		Agent: "◆", Aside: "↳", Ellipsis: "…", Dot: "·", Pointer: "❯", Arrows: "↑↓", Next: "→",
		Rule: "─", Bar: "│", Filled: "━", Unfilled: "╌",
		Done: "✓", Failed: "✗", Skipped: "–", Pending: "○", Waiting: "◌",
		Spinner: []string{"⠋", "⠙", "⠹", "⠸", "⠼", "⠴", "⠦", "⠧", "⠇", "⠏"},
	}
	asciiGlyphs = Glyphs{
		Agent: "*", Aside: "->", Ellipsis: "...", Dot: "-", Pointer: ">", Arrows: "up/down", Next: "->",
		Rule: "-", Bar: "|", Filled: "#", Unfilled: ".",
		Done: "+", Failed: "x", Skipped: "-", Pending: ".", Waiting: "~",
		Spinner: []string{"|", "/", "-", `\`}, ASCII: true,
	}
)
