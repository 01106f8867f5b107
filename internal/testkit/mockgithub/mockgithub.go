// Package mockgithub is a small GitHub for the real gh command to talk to, on loopback. It refuses any
// GraphQL that GitHub's published schema does not allow, and its branches are those of real bare repositories.
package mockgithub

import (
	"encoding/json"
	"encoding/pem"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/vektah/gqlparser/v2"
	"github.com/vektah/gqlparser/v2/ast"

	"github.com/ralphfactory/ralph-factory/internal/testkit"
	"github.com/ralphfactory/ralph-factory/internal/testkit/sandbox"
)

// The repository, and the people who have a part in it. Anyone else has only read access.
const (
	Owner = "acme"
	Name  = "shop"
	// Viewer is gh's login. Viewer and Maintainer have write access.
	Viewer     = "operator"
	Maintainer = "maintainer"
	Stranger   = "stranger"

	token = "dummy-token"
	// pageSize is so small that every list of more than two has several pages.
	pageSize = 2
)

// Server is safe for concurrent use.
type Server struct {
	// Remote is the bare repository's path, and URL its address on the server.
	Remote, URL string

	t      *testing.T
	schema *ast.Schema
	env    []string

	mu sync.Mutex
	// nodes are by id, and numbered holds the issues and pull requests, from number 1.
	nodes    map[string]object
	numbered []object
	checks   map[string][]object
	logs     map[string]string
	// mutations holds the name of each that has been made.
	mutations []string
	faults    []Fault
	after     func(mutation string)
	// concealing has others' access be refused, as it is to a login that cannot push.
	concealing bool
	last       time.Time
}

// Run calls test with a server, in a sandbox that has only loopback. Without gh and the schema, which
// .ci/install-gh puts in the folder of the real CLIs, the test is skipped, or fails if CI is set.
func Run(t *testing.T, test func(*Server)) {
	t.Helper()
	tools := filepath.Join(os.Getenv("RALPH_TEST_CLIS"), "gh")
	if _, err := os.Stat(filepath.Join(tools, "installed")); err != nil {
		const why = "the real gh needs RALPH_TEST_CLIS set to the folder that .ci/install-gh has filled"
		if os.Getenv("CI") != "" {
			t.Fatal(why)
		}
		t.Skip(why)
	}
	sandbox.Run(t, func(string) { test(start(t, tools)) })
}

func start(t *testing.T, tools string) *Server {
	t.Helper()
	schema, err := gqlparser.LoadSchema(&ast.Source{Input: testkit.Read(filepath.Join(tools, "node_modules/@octokit/graphql-schema/schema.graphql"))})
	if err != nil {
		t.Fatal(err)
	}
	s := &Server{t: t, schema: schema, nodes: map[string]object{}, checks: map[string][]object{}, logs: map[string]string{}}
	server := httptest.NewTLSServer(s.routes())
	t.Cleanup(server.Close)
	dir, host := t.TempDir(), server.Listener.Addr().String()
	certificate := filepath.Join(dir, "certificate.pem")
	testkit.Write(t, certificate, string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})))

	s.env = testkit.Env(t)
	if err := os.Symlink(filepath.Join(tools, "conda/bin/gh"), filepath.Join(strings.TrimPrefix(s.env[0], "PATH="), "gh")); err != nil {
		t.Fatal(err)
	}
	s.env = append(s.env, "GH_HOST="+host, "GH_REPO="+host+"/"+Owner+"/"+Name, "GH_ENTERPRISE_TOKEN="+token, "SSL_CERT_FILE="+certificate, "GH_TELEMETRY=0")
	s.Remote, s.URL = filepath.Join(dir, Owner, Name+".git"), server.URL+"/"+Owner+"/"+Name
	s.Fork(Owner)
	return s
}

// Env returns a whole environment, in which gh is the real one and is logged in to the server.
func (s *Server) Env() []string { return append([]string{}, s.env...) }

// Fault is an answer that takes the place of the server's own.
type Fault struct {
	// Match is a text that the request's path or body must hold.
	Match  string
	Status int
	Header map[string]string
	Body   string
	// Applied has the request take effect all the same, as when a gateway times out.
	Applied bool
}

// Fail has each fault answer the next request that it matches.
func (s *Server) Fail(faults ...Fault) { s.locked(func() { s.faults = append(s.faults, faults...) }) }

// Faults counts those that no request has met yet.
func (s *Server) Faults() (n int) {
	s.locked(func() { n = len(s.faults) })
	return n
}

// After has do called once each mutation has taken effect, and before it is answered. It may not call the server.
func (s *Server) After(do func(mutation string)) { s.locked(func() { s.after = do }) }

// Conceal has the server refuse to tell who has write access.
func (s *Server) Conceal() { s.locked(func() { s.concealing = true }) }

// Count returns how often a mutation has been made.
func (s *Server) Count(mutation string) (n int) {
	s.locked(func() { n = strings.Count(" "+strings.Join(s.mutations, "  ")+" ", " "+mutation+" ") })
	return n
}

func (s *Server) locked(do func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	do()
}

// now never gives one time twice. It is finer than GitHub's, so that a test need not wait between two things.
func (s *Server) now() string {
	s.last = time.Unix(0, max(time.Now().UnixNano(), s.last.UnixNano()+1))
	return s.last.UTC().Format(time.RFC3339Nano)
}

func (s *Server) routes() http.Handler {
	const repository = "GET /api/v3/repos/" + Owner + "/" + Name
	mux := http.NewServeMux()
	mux.HandleFunc("POST /api/graphql", s.graphql)
	mux.HandleFunc("GET /api/v3/meta", func(w http.ResponseWriter, _ *http.Request) {
		reply(w, http.StatusOK, object{"installed_version": "3.21.0"})
	})
	mux.HandleFunc(repository+"/collaborators/{login}/permission", s.permission)
	mux.HandleFunc(repository+"/actions/jobs/{job}/logs", func(w http.ResponseWriter, r *http.Request) {
		if s.logs[r.PathValue("job")] == "" {
			reply(w, http.StatusGone, object{"message": "Gone"})
			return
		}
		w.Header().Set("Location", "/storage/"+r.PathValue("job"))
		w.WriteHeader(http.StatusFound)
	})
	mux.HandleFunc("GET /storage/{job}", func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "text/plain")
		_, _ = io.WriteString(w, s.logs[r.PathValue("job")]) //nolint:gosec // It is the test's own text.
	})
	mux.HandleFunc("/", func(w http.ResponseWriter, r *http.Request) {
		s.t.Errorf("gh has asked for %s %s", r.Method, r.URL)
		reply(w, http.StatusNotFound, object{"message": "Not Found"})
	})
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { s.locked(func() { s.serve(mux, w, r) }) })
}

func (s *Server) serve(mux *http.ServeMux, w http.ResponseWriter, r *http.Request) {
	body, err := io.ReadAll(r.Body)
	if err != nil { // gh has been killed.
		return
	}
	if !strings.HasSuffix(r.Header.Get("Authorization"), token) {
		reply(w, http.StatusUnauthorized, object{"message": "Bad credentials"})
		return
	}
	r.Body = io.NopCloser(strings.NewReader(string(body)))
	for i, f := range s.faults {
		if !strings.Contains(r.URL.Path+string(body), f.Match) {
			continue
		}
		s.faults = append(s.faults[:i], s.faults[i+1:]...)
		if f.Applied {
			mux.ServeHTTP(httptest.NewRecorder(), r)
		}
		w.Header().Set("Content-Type", "application/json")
		for name, value := range f.Header {
			w.Header().Set(name, value)
		}
		w.WriteHeader(f.Status)
		fmt.Fprint(w, f.Body)
		return
	}
	mux.ServeHTTP(w, r)
}

func (s *Server) permission(w http.ResponseWriter, r *http.Request) {
	switch {
	case s.concealing:
		reply(w, http.StatusForbidden, object{"message": "Must have push access to view collaborator permission."})
	case writes(r.PathValue("login")):
		reply(w, http.StatusOK, object{"permission": "write", "role_name": "maintain"})
	default:
		reply(w, http.StatusOK, object{"permission": "read", "role_name": "triage"})
	}
}

func writes(login string) bool { return login == Viewer || login == Maintainer }

func reply(w http.ResponseWriter, status int, body object) {
	w.Header().Set("Content-Type", "application/json; charset=utf-8")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(body) // gh may have been killed.
}
