package cli

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"strings"

	"github.com/nats-io/nats.go"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/ralphfactory/ralph-factory/factory"
	"github.com/ralphfactory/ralph-factory/internal/site/cluster"
	"github.com/ralphfactory/ralph-factory/internal/text"
)

// clusterFlags lead to a factory on a cluster. Each has a variable too.
type clusterFlags struct {
	urls, name                                        string
	creds, nkey, user, password, token, cert, key, ca string
	labels                                            []string
}

func (c *clusterFlags) add(flags *pflag.FlagSet) {
	flags.StringVar(&c.urls, "nats", "", "use the NATS cluster at `URL[,URL...]` (default $RALPH_NATS_URL)")
	flags.StringVar(&c.name, "factory", "", "the `NAME` of the factory on the cluster (default $RALPH_FACTORY, else default)")
	for name, value := range map[string]*string{
		"creds": &c.creds, "nkey": &c.nkey, "user": &c.user, "password": &c.password, "token": &c.token,
		"tlscert": &c.cert, "tlskey": &c.key, "tlsca": &c.ca,
	} {
		flags.StringVar(value, "nats-"+name, "", "")
		flags.Lookup("nats-" + name).Hidden = true // They would crowd every command's help; the manual lists them.
	}
}

// open returns nil if no cluster is named.
func (c clusterFlags) open() (*factory.Cluster, error) {
	urls := cmp.Or(c.urls, os.Getenv("RALPH_NATS_URL"))
	if urls == "" && c.name != "" {
		return nil, usagef("--factory names a factory on a cluster; give --nats URL too")
	} else if urls == "" {
		return nil, nil
	}
	// The variables of NATS's own tools count too.
	setting := func(flag, name string) string {
		return cmp.Or(flag, os.Getenv("RALPH_NATS_"+name), os.Getenv("NATS_"+name))
	}
	var options []nats.Option
	if file := setting(c.creds, "CREDS"); file != "" {
		options = append(options, nats.UserCredentials(file))
	}
	if file := setting(c.nkey, "NKEY"); file != "" {
		option, err := nats.NkeyOptionFromSeed(file)
		if err != nil {
			return nil, usagef("the NATS key %s: %w", file, err)
		}
		options = append(options, option)
	}
	if user := setting(c.user, "USER"); user != "" {
		options = append(options, nats.UserInfo(user, setting(c.password, "PASSWORD")))
	}
	if token := setting(c.token, "TOKEN"); token != "" {
		options = append(options, nats.Token(token))
	}
	if cert, key := setting(c.cert, "CERT"), setting(c.key, "KEY"); cert != "" || key != "" {
		options = append(options, nats.ClientCert(cert, key))
	}
	if file := setting(c.ca, "CA"); file != "" {
		options = append(options, nats.RootCAs(file))
	}
	return &factory.Cluster{URLs: urls, Options: options, Name: cmp.Or(c.name, os.Getenv("RALPH_FACTORY")), Labels: c.labels}, nil
}

// again returns the flags for a hint, without any credential.
func (c clusterFlags) again() (flags string) {
	if c.urls != "" {
		flags += " --nats " + text.ShellWord(cluster.Public(c.urls))
	}
	if c.name != "" {
		flags += " --factory " + text.ShellWord(c.name)
	}
	return flags
}

func (c *clusterFlags) addLabels(cmd *cobra.Command) {
	cmd.Flags().StringSliceVar(&c.labels, "labels", nil, "on a cluster, offer the labels `A,B` that steps ask for with runs_on")
}

func newWorker(a *app) *cobra.Command {
	var slots positive
	cmd := &cobra.Command{
		Use:   "worker",
		Short: "Make attempts for a factory on a cluster",
		Long: `Make attempts for a factory on a cluster, with this machine's agents and keys.
The first SIGTERM or Ctrl-C lets the running attempts end; a second interrupts
them, and they go to another worker.`,
		Args: takes(0, 0),
		RunE: func(cmd *cobra.Command, _ []string) error {
			f, err := a.open(cmd.Context(), int(slots))
			if err != nil {
				return err
			}
			defer guardDriving(f.Suspend)()
			return a.work(cmd.Context(), f)
		},
	}
	cmd.Flags().Var(&slots, "slots", "make at most `N` attempts at once (default 8, or the configuration's)")
	a.cluster.addLabels(cmd)
	return cmd
}

func (a *app) work(ctx context.Context, f *factory.Factory) error {
	defer context.AfterFunc(ctx, func() { fmt.Fprintln(a.Err, "factory: draining; signal again to interrupt the running attempts") })()
	if f.OnCluster() {
		fmt.Fprintln(a.Err, strings.TrimSuffix("factory: working; labels: "+text.Line(text.List(a.cluster.labels)), "; labels: "))
	}
	drained := make(chan error, 1)
	go func() { drained <- f.Work(ctx) }()
	var err error
	select {
	case err = <-drained:
	case <-a.hurry.Done():
		err = context.Cause(ctx)
	}
	return cmp.Or(err, f.Close(context.WithoutCancel(ctx)))
}
