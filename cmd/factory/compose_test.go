package main

import (
	"encoding/json"
	"fmt"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/nats-io/nats-server/v2/server"
	"gopkg.in/yaml.v3"

	"github.com/ralphfactory/ralph-factory/internal/testkit"
)

// natsServer is main for this binary when it is called nats-server.
func natsServer() {
	opts, err := server.ProcessConfigFile(os.Args[2])
	var s *server.Server
	if err == nil {
		s, err = server.NewServer(opts)
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	s.ConfigureLogger()
	s.Start()
	s.WaitForShutdown()
}

const clusterPassword = "9secret9"

// composed runs the services of docker-compose.yml as plain processes, each in
// a folder of its own, with free ports on loopback in place of their networks.
type composed struct {
	t        testing.TB
	services map[string]struct {
		Command     []string
		Environment map[string]string
	}
	// addresses maps "service:port" to where that is here.
	addresses map[string]string
	running   map[string]*process
}

// process is one service's.
type process struct {
	*exec.Cmd
	// log is the file of its output.
	log string
}

// startCluster starts three nodes and two Routers, and workers that have these arguments more.
func startCluster(t testing.TB, workers ...[]string) *composed {
	t.Helper()
	var file struct {
		Services map[string]struct {
			Command     []string
			Environment map[string]string
		}
	}
	if err := yaml.Unmarshal([]byte(testkit.Read("../../docker-compose.yml")), &file); err != nil {
		t.Fatal(err)
	}
	c := &composed{t, file.Services, map[string]string{}, map[string]*process{}}
	for _, node := range nodes {
		c.start(node, node)
	}
	testkit.Await(t, "the nodes to choose a leader", func() bool {
		var jsz struct {
			Meta struct{ Replicas []struct{ Current bool } } `json:"meta_cluster"`
		}
		return slices.ContainsFunc(nodes, func(node string) bool {
			return c.monitor(node, "/jsz", &jsz) && len(jsz.Meta.Replicas) == 2 && jsz.Meta.Replicas[0].Current && jsz.Meta.Replicas[1].Current
		})
	})
	for _, router := range routers {
		c.start(router, router, "--debug")
	}
	for i, args := range workers {
		c.start(fmt.Sprint("worker", i+1), "worker", args...)
	}
	c.leader()
	return c
}

var (
	nodes   = []string{"nats1", "nats2", "nats3"}
	routers = []string{"router1", "router2"}

	variable = regexp.MustCompile(`\$\{[^}]*\}`)
	endpoint = regexp.MustCompile(`(nats\d|0\.0\.0\.0):\d+`)
)

func (c *composed) address(name string) string {
	if c.addresses[name] == "" {
		// Each has a loopback address of its own, where no outgoing connection can take its port.
		listener, err := new(net.ListenConfig).Listen(c.t.Context(), "tcp", fmt.Sprintf("127.0.0.%d:0", 2+len(c.addresses)))
		if err != nil {
			c.t.Skip("this system has only one loopback address:", err)
		}
		c.addresses[name] = listener.Addr().String()
		_ = listener.Close()
	}
	return c.addresses[name]
}

// localize turns a service's setting into what it is here.
func (c *composed) localize(service, dir, value string) string {
	config, _ := filepath.Abs("../../deploy/nats.conf")
	value = strings.NewReplacer("/etc/nats/ralph.conf", config, "/data", dir).Replace(variable.ReplaceAllString(value, clusterPassword))
	return endpoint.ReplaceAllStringFunc(value, func(name string) string { return c.address(strings.Replace(name, "0.0.0.0", service, 1)) })
}

// env returns a service's variables.
func (c *composed) env(service, dir string) (env []string) {
	for name, value := range c.services[service].Environment {
		env = append(env, name+"="+c.localize(service, dir, value))
	}
	return env
}

// start starts a service under a name, in the folder that it had before if it is a restart.
func (c *composed) start(name, service string, more ...string) {
	c.t.Helper()
	var args []string
	dir := c.t.TempDir()
	if before := c.running[name]; before != nil {
		dir = before.Dir
	}
	for _, arg := range c.services[service].Command {
		args = append(args, c.localize(service, dir, arg))
	}
	program := factoryPath()
	if args[0] == "nats-server" {
		program, args = filepath.Join(filepath.Dir(program), args[0]), args[1:]
	}
	p := &process{exec.CommandContext(c.t.Context(), program, append(args, more...)...), filepath.Join(c.t.TempDir(), "log")}
	log, err := os.Create(p.log)
	if err != nil {
		c.t.Fatal(err)
	}
	defer log.Close()
	p.Dir, p.Stdout, p.Stderr = dir, log, log
	p.Env = slices.Concat(testkit.Env(c.t), c.env(service, dir), []string{"WORKER=" + name})
	if err := p.Start(); err != nil {
		c.t.Fatal(err)
	}
	c.running[name] = p
	c.t.Cleanup(func() {
		if _ = p.Wait(); c.t.Failed() {
			output := testkit.Read(p.log)
			c.t.Logf("%s:\n%s", name, output[max(0, len(output)-2000):])
		}
	})
}

func (c *composed) signal(name string, sig syscall.Signal) {
	c.t.Helper()
	if err := c.running[name].Process.Signal(sig); err != nil {
		c.t.Fatal(err)
	}
}

func (c *composed) monitor(node, path string, into any) bool {
	request, _ := http.NewRequestWithContext(c.t.Context(), http.MethodGet, "http://"+c.address(node+":8222")+path, nil)
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return false
	}
	defer response.Body.Close() //nolint:errcheck // It is only read.
	return json.NewDecoder(response.Body).Decode(into) == nil
}

// leader waits for a Router to lead, and returns its name.
func (c *composed) leader() (name string) {
	c.t.Helper()
	testkit.Await(c.t, "a Router to lead", func() bool {
		return slices.ContainsFunc(routers, func(router string) bool {
			log := testkit.Read(c.running[router].log)
			name = router
			return strings.LastIndex(log, "now the Router") > strings.LastIndex(log, "standing by")
		})
	})
	return name
}

// journalLeader returns the node that leads the journal's stream.
func (c *composed) journalLeader() (name string) {
	c.t.Helper()
	testkit.Await(c.t, "the journal to have a leader and two replicas", func() bool {
		return slices.ContainsFunc(nodes, func(node string) bool {
			var jsz struct {
				Accounts []struct {
					Streams []struct {
						Name    string
						Cluster struct {
							Leader   string
							Replicas []struct{}
						}
					} `json:"stream_detail"`
				} `json:"account_details"`
			}
			c.monitor(node, "/jsz?streams=true", &jsz)
			for _, account := range jsz.Accounts {
				for _, s := range account.Streams {
					if s.Name == "RALPH_default" && len(s.Cluster.Replicas) == 2 {
						name = s.Cluster.Leader
					}
				}
			}
			return name != ""
		})
	})
	return name
}

// checkout returns a git project whose commands use the cluster.
func (c *composed) checkout(files map[string]string) *project {
	p := newProject(c.t, files).with(c.env("worker", "")...)
	p.shell(commitAll)
	return p
}
