package step

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strings"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/ralphfactory/ralph-factory/agents"
	"github.com/ralphfactory/ralph-factory/agents/loop"
	"github.com/ralphfactory/ralph-factory/internal/text"
)

const (
	// startPatience allows for a server that has to be downloaded first.
	startPatience = 2 * time.Minute
	maxStderr     = 1000
	maxTools      = 512
	maxToolName   = 64
)

// server is an MCP server that runs until the attempt's processes are ended.
type server struct {
	session *mcp.ClientSession
	// ended is closed once the process has gone, and why says how.
	ended chan struct{}
	why   error
}

// serverTools starts a server and returns its tools, with the prefix before their names.
func serverTools(ctx context.Context, running *processes, config agents.Server, prefix string) (tools []loop.Tool, err error) {
	ctx, cancel := context.WithTimeoutCause(ctx, startPatience, fmt.Errorf("it did not answer within %s", startPatience))
	defer cancel()
	s := &server{ended: make(chan struct{})}
	client := mcp.NewClient(&mcp.Implementation{Name: "ralph-factory", Version: "1"}, nil)
	s.session, err = client.Connect(ctx, s.start(running, config), nil)
	if err != nil {
		return nil, s.explain(cmp.Or(context.Cause(ctx), err))
	}
	for tool, err := range s.session.Tools(ctx, nil) {
		if err != nil {
			return nil, s.explain(cmp.Or(context.Cause(ctx), err))
		}
		if len(tools) == maxTools {
			return nil, fmt.Errorf("it has more than %d tools", maxTools)
		}
		tools = append(tools, loop.Tool{
			Name: fitName(prefix + tool.Name), Description: tool.Description, Schema: schema(tool.InputSchema),
			Run: func(ctx context.Context, args json.RawMessage) (string, error) { return s.call(ctx, tool.Name, args) },
		})
	}
	return tools, nil
}

// start launches the process. When it ends so do its pipes, and the session with them.
func (s *server) start(running *processes, config agents.Server) mcp.Transport {
	stdin, requests := io.Pipe()
	answers, stdout := io.Pipe()
	go func() {
		stderr := &text.Tail{Limit: maxStderr}
		exit, err := running.launch(running.lifetime, agents.Process{
			Protocol: true,
			Program:  config.Program, Args: config.Args, Stdin: stdin, Stdout: errorlessWriter{stdout}, Stderr: stderr,
		})
		s.why = cmp.Or(err, errors.New(strings.TrimSuffix("the server has ended ("+exit.Status+"): "+stderr.String(), ": ")))
		close(s.ended)
		_, _ = stdin.Close(), stdout.Close() // Closing a pipe cannot fail.
	}()
	return &mcp.IOTransport{Reader: answers, Writer: requests}
}

// errorlessWriter drops what its reader no longer wants.
type errorlessWriter struct{ io.Writer }

func (u errorlessWriter) Write(p []byte) (int, error) {
	_, _ = u.Writer.Write(p)
	return len(p), nil
}

// explain prefers the end of the process to the broken pipe that it caused, which
// can be noticed a moment sooner.
func (s *server) explain(err error) error {
	if errors.Is(err, io.ErrClosedPipe) {
		select {
		case <-s.ended:
		case <-time.After(time.Second):
		}
	}
	select {
	case <-s.ended:
		return s.why
	default:
		return err
	}
}

func (s *server) call(ctx context.Context, name string, args json.RawMessage) (string, error) {
	result, err := s.session.CallTool(ctx, &mcp.CallToolParams{Name: name, Arguments: args})
	if err != nil {
		return "", s.explain(err)
	}
	var parts []string
	for _, content := range result.Content {
		parts = append(parts, contentText(content))
	}
	if len(parts) == 0 && result.StructuredContent != nil {
		encoded, _ := json.Marshal(result.StructuredContent) // It came as JSON.
		parts = append(parts, string(encoded))
	}
	said := strings.Join(parts, "\n")
	if result.IsError {
		return "", errors.New(said)
	}
	return said, nil
}

func contentText(content mcp.Content) string {
	switch c := content.(type) {
	case *mcp.TextContent:
		return c.Text
	case *mcp.ResourceLink:
		return c.URI
	case *mcp.EmbeddedResource:
		if c.Resource != nil && c.Resource.Text != "" {
			return c.Resource.Text
		}
	}
	return "[content that is not text was left out]"
}

// schema fills in what MCP may leave out, and providers require.
func schema(given any) json.RawMessage {
	fields, _ := given.(map[string]any)
	if fields == nil {
		fields = map[string]any{}
	}
	fields["type"] = "object"
	if fields["properties"] == nil {
		fields["properties"] = map[string]any{}
	}
	encoded, _ := json.Marshal(fields) // They came as JSON.
	return encoded
}

var unfitInName = regexp.MustCompile(`[^\w-]`)

// fitName changes a name so that providers accept it. A hash keeps changed names apart.
func fitName(name string) string {
	fit := unfitInName.ReplaceAllString(name, "_")
	if fit == name && len(name) <= maxToolName {
		return name
	}
	sum := sha256.Sum256([]byte(name))
	suffix := fmt.Sprintf("_%x", sum[:3])
	return fit[:min(len(fit), maxToolName-len(suffix))] + suffix
}
