package cli

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"log"
	"net"
	"net/netip"
	"os"
	"regexp"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/ralphfactory/ralph-factory/factory"
	"github.com/ralphfactory/ralph-factory/internal/ui/web"
)

const tokenVariable = "RALPH_TOKEN"

var (
	hostName = regexp.MustCompile(`^[\w-]+(\.[\w-]+)*$`)
	// headerWord is what a token must be to pass through an Authorization header unchanged.
	headerWord = regexp.MustCompile(`^[!-~]*$`)
)

// takeToken removes the dashboard's token from the environment, so that nothing
// which any command starts inherits the right to answer Asks.
func takeToken() string {
	token := os.Getenv(tokenVariable)
	_ = os.Unsetenv(tokenVariable) // It cannot fail on Unix.
	return strings.TrimSpace(token)
}

type serveOptions struct {
	listen string
	hosts  []string
	slots  int
	// work, if it has Tasks, is what is taken up.
	work factory.Submission
}

func newServe(a *app) *cobra.Command {
	var (
		opts     serveOptions
		workflow string
		sets     []string
	)
	cmd := &cobra.Command{
		Use:   "serve",
		Short: "Serve the web dashboard, and drive the pipelines that nobody else does",
		Long: `Stay up, drive the pipelines that nobody else does, and serve the web dashboard,
its JSON API under /api/v1, Prometheus metrics at /metrics, and /healthz. It follows
pull requests, and with --tasks and --workflow keeps taking up new tasks.

All but /healthz need the token: $RALPH_TOKEN, else a new one that is printed as
a link. Whoever has it can read every log, answer every Ask, and start or end any work.`,
		Example: "  factory serve\n  factory serve --tasks github --label ralph --workflow task --follow\n  RALPH_TOKEN=… factory serve --allow-host factory.example.com",
		Args:    takes(0, 0),
		RunE: func(cmd *cobra.Command, _ []string) error {
			if opts.slots < 0 {
				return usagef("--slots must be a whole number of at least 0")
			} else if opts.slots == 0 && cmd.Flags().Changed("slots") {
				opts.slots = factory.NoSlots
			}
			inputs, err := a.parseInputs(sets)
			if err != nil {
				return err
			}
			if w := opts.work; (w.Tasks == "") != (workflow == "") || w.Tasks == "" && (len(inputs)+len(w.Labels) > 0 || w.Order+w.Land != "" || w.Follow) {
				return usagef("to take up tasks, give both --tasks SOURCE and --workflow NAME")
			}
			opts.work.Workflows, opts.work.Inputs, opts.work.OnWarning, opts.work.OnNotice = []string{workflow}, inputs, a.warn, a.notice
			return a.serve(cmd.Context(), opts)
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&opts.listen, "listen", "127.0.0.1:7420", "listen on `ADDR`; port 0 picks a free one")
	flags.StringSliceVar(&opts.hosts, "allow-host", nil, "also answer to the host `NAME`, as behind a proxy; may be repeated")
	flags.IntVar(&opts.slots, "slots", 0, "make at most `N` attempts at once, or with 0 none (default 8, or the configuration's)")
	flags.StringVar(&workflow, "workflow", "", "do the tasks with the workflow `NAME`")
	addSubmissionFlags(cmd, &opts.work, &sets)
	a.cluster.addLabels(cmd)
	return cmd
}

// allowedHosts checks the flags, and returns the names that they give.
func (o serveOptions) allowedHosts() ([]string, error) {
	own, port, err := net.SplitHostPort(o.listen)
	if err != nil || port == "" {
		return nil, usagef("--listen %q must be a host and a port, such as 127.0.0.1:7420", o.listen)
	}
	for _, host := range o.hosts {
		if _, err := netip.ParseAddr(host); err != nil && !hostName.MatchString(host) {
			return nil, usagef("--allow-host %q must be a host's name or address alone, such as factory.example.com", host)
		}
	}
	if own == "" {
		return o.hosts, nil
	}
	return append(o.hosts, own), nil
}

func (a *app) serve(ctx context.Context, opts serveOptions) error {
	hosts, err := opts.allowedHosts()
	if err != nil {
		return err
	}
	if !headerWord.MatchString(a.token) {
		return usagef("%s must be printable ASCII with no spaces", tokenVariable)
	}
	f, err := a.open(ctx, opts.slots)
	if err != nil {
		return err
	}
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", opts.listen)
	if err != nil {
		return fmt.Errorf("%w; --listen names another address", err)
	}
	defer guardDriving(f.Suspend)()
	site := web.Options{
		Token: cmp.Or(a.token, rand.Text()), Hosts: hosts, ErrorLog: log.New(a.Err, "factory: ", 0),
		ParseSince: func(s string) (time.Time, error) { return parseMoment("since", s, a.now()) },
	}
	a.announce(listener.Addr().(*net.TCPAddr), site.Token)

	running, stop := context.WithCancel(ctx)
	defer stop()
	ended := make(chan error)
	go func() { ended <- f.Serve(running) }()
	go func() { ended <- web.Serve(running, listener, f, site) }()
	go func() {
		if opts.work.Tasks != "" {
			ended <- f.TakeUp(running, opts.work)
			return
		}
		<-running.Done()
		ended <- nil
	}()
	err = <-ended
	stop()
	err = cmp.Or(err, <-ended, <-ended)
	if ctx.Err() != nil {
		return a.stopInterrupted(ctx, f, nil, func() {})
	}
	return errors.Join(err, f.Close(a.hurry))
}

// announce prints the link. A token that was given is left out of it, since a server's output is often kept.
func (a *app) announce(addr *net.TCPAddr, token string) {
	reachable := *addr
	if addr.IP.IsUnspecified() {
		reachable.IP = net.IPv4(127, 0, 0, 1)
	}
	if a.token == "" {
		fmt.Fprintf(a.Out, "Dashboard: http://%v/?token=%s\n", &reachable, token)
	} else {
		fmt.Fprintf(a.Out, "Dashboard: http://%v/ (the token is $%s)\n", &reachable, tokenVariable)
	}
	if !addr.IP.IsLoopback() {
		a.warn(fmt.Sprintf("listening on %v without encryption, so the network can read the token; put a proxy with TLS in front", addr))
	}
}
