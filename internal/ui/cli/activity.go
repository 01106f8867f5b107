package cli

import (
	"fmt"
	"io"
	"strings"

	"github.com/ralphfactory/ralph-factory/agents"
	"github.com/ralphfactory/ralph-factory/factory"
	"github.com/ralphfactory/ralph-factory/internal/text"
)

// activityPrinter writes the form of logs --readable.
type activityPrinter struct {
	to io.Writer
	// last is the heading of the attempt that it printed last.
	last string
}

func (p *activityPrinter) print(o factory.Output) {
	if heading := fmt.Sprintf("==> %s, attempt %d <==", text.Line(o.Step), o.Attempt); heading != p.last {
		fmt.Fprintln(p.to, heading)
		p.last = heading
	}
	said, prefix := o.Text, ""
	switch {
	case o.Kind == agents.ToolCall:
		said, prefix = o.Tool+" "+o.Text, "> "
	case o.Kind == agents.Thinking:
		prefix = "~ "
	case o.Kind == agents.Error, o.Failed:
		prefix = "! "
	case o.Kind == agents.ToolResult:
		prefix = "  "
	}
	fmt.Fprintln(p.to, strings.TrimRight(text.Indent(text.Printable(said), prefix), " "))
}
