package cli

import (
	"io"
	"os"
	"os/exec"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/spf13/cobra"

	"github.com/ralphfactory/ralph-factory/internal/worker/mcpserver/serve"
)

// newMCP is run by agents, inside an attempt. It opens neither project nor store.
func newMCP(a *app) *cobra.Command {
	var direct bool
	cmd := &cobra.Command{
		Use:    "mcp DIR",
		Short:  "Serve the MCP tools of the attempt whose scratch folder is DIR",
		Hidden: true,
		Args:   takes(1, 1),
		RunE: func(cmd *cobra.Command, args []string) error {
			ctx, dir := cmd.Context(), args[0]
			if info, err := os.Stat(dir); err != nil || !info.IsDir() {
				return usagef("%s is not a folder", dir)
			}
			client := &mcp.IOTransport{Reader: io.NopCloser(a.In), Writer: keptOpen{a.Out}}
			if direct {
				return serve.Tools(ctx, client, dir, version())
			}
			self, err := os.Executable()
			if err != nil {
				return err
			}
			return serve.Relay(ctx, client, dir, func() mcp.Transport {
				server := exec.CommandContext(ctx, self, "mcp", "--direct", "--", dir)
				server.Stderr = a.Err
				return &mcp.CommandTransport{Command: server}
			})
		},
	}
	cmd.Flags().BoolVar(&direct, "direct", false, "serve in this process, which nothing restarts")
	return cmd
}

type keptOpen struct{ io.Writer }

func (keptOpen) Close() error { return nil }
