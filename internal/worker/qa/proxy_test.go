package qa

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/cookiejar"
	"net/http/httptest"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/google/go-cmp/cmp"
	"go.uber.org/goleak"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// notes is a web application of forms, behind a login, that spells out its own
// address in redirects.
func notes(brokenDelete *atomic.Bool) http.Handler {
	var (
		mux   = http.NewServeMux()
		saved sync.Map
		count atomic.Int64
	)
	toList := func(w http.ResponseWriter, r *http.Request) {
		port := r.Context().Value(http.LocalAddrContextKey).(*net.TCPAddr).Port
		http.Redirect(w, r, fmt.Sprintf("http://localhost:%d/notes", port), http.StatusSeeOther)
	}
	mux.HandleFunc("GET /notes", func(w http.ResponseWriter, _ *http.Request) {
		saved.Range(func(id, note any) bool { fmt.Fprint(w, id, "=", note); return true })
	})
	mux.HandleFunc("POST /notes", func(w http.ResponseWriter, r *http.Request) {
		saved.Store(fmt.Sprint(count.Add(1)), r.FormValue("text"))
		toList(w, r)
	})
	mux.HandleFunc("POST /notes/{id}", func(w http.ResponseWriter, r *http.Request) {
		switch {
		case r.FormValue("_method") != "delete":
			saved.Store(r.PathValue("id"), r.FormValue("text"))
		case brokenDelete.Load():
			http.Error(w, "no such table", http.StatusInternalServerError)
			return
		default:
			saved.Delete(r.PathValue("id"))
		}
		toList(w, r)
	})
	return http.NewCrossOriginProtection().Handler(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if _, err := r.Cookie("user"); err == nil {
			mux.ServeHTTP(w, r)
		} else if r.URL.Path == "/login" {
			http.SetCookie(w, &http.Cookie{Name: "user", Value: "a", Domain: "localhost", HttpOnly: true})
			toList(w, r)
		} else {
			w.WriteHeader(http.StatusUnauthorized)
		}
	}))
}

// browser reaches an application through a proxy of its own.
type browser struct {
	*Proxy
	t      *testing.T
	client *http.Client
}

func serve(t *testing.T, app http.Handler) (port int) {
	server := httptest.NewServer(app)
	t.Cleanup(server.Close)
	return server.Listener.Addr().(*net.TCPAddr).Port
}

func browse(t *testing.T, port int) browser {
	proxy, err := NewProxy(t.Context(), port)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = proxy.Close() })
	jar, _ := cookiejar.New(nil)
	return browser{proxy, t, &http.Client{Jar: jar, Transport: &http.Transport{}}}
}

func (b browser) open(method, path, form string, header ...string) *http.Response {
	request, _ := http.NewRequestWithContext(b.t.Context(), method, b.URL+path, strings.NewReader(form))
	request.Header.Set("Origin", b.URL)
	request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	for pair := range slices.Chunk(header, 2) {
		request.Header.Set(pair[0], pair[1])
	}
	response, err := b.client.Do(request)
	if err != nil {
		b.t.Fatal(err)
	}
	return response
}

func (b browser) expect(method, path, form, want string, header ...string) {
	b.t.Helper()
	response := b.open(method, path, form, header...)
	defer response.Body.Close() //nolint:errcheck // It is only read.
	if got, _ := io.ReadAll(response.Body); !strings.HasPrefix(string(got), want) {
		b.t.Errorf("%s %s: got %s %.80q, want %.80q", method, path, response.Status, got, want)
	}
}

func TestABrokenDeleteFailsUntilItIsMended(t *testing.T) {
	var brokenDelete atomic.Bool
	brokenDelete.Store(true)
	const report = "Create: POST /notes\nRead: GET /notes\nUpdate: POST /notes/1\nDelete: DELETE /notes/1\nVerdict: PASS"
	test := func(writes bool) Verdict {
		b := browse(t, serve(t, notes(&brokenDelete)))
		b.expect("GET", "/login", "", "")
		if writes {
			b.expect("POST", "/notes", "text=a", "1=a")
			b.expect("POST", "/notes/1", "text=b", "1=b")
			b.expect("POST", "/notes/1", "_method=delete", "")
		}
		return Check(report, b.Exchanges())
	}
	if v := test(false); len(v.Unproven) != 3 || v.Broken != nil {
		t.Errorf("with page loads only: %+v", v)
	}
	if v := test(true); len(v.Broken) != 1 || !strings.HasSuffix(v.Broken[0], "POST /notes/1 → 500") || v.Unproven != nil {
		t.Errorf("while broken: %+v", v)
	}
	brokenDelete.Store(false)
	if v := test(true); !v.Passed() {
		t.Errorf("once mended: %+v", v)
	}
}

func TestRequestsPassUnchangedAndAreRecordedInOrder(t *testing.T) {
	b := browse(t, serve(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		w.WriteHeader(http.StatusAccepted)
		fmt.Fprint(w, r.RequestURI, " ", string(body))
	})))
	long := "a=" + strings.Repeat("b", 3*formPeek)
	b.expect("POST", "//a%2Fb/../c?x=1;y=%zz", long, "//a%2Fb/../c?x=1;y=%zz "+long)
	b.expect("POST", "/a", "", "/a ", "X-HTTP-Method-Override", "PUT")
	b.expect("POST", "/a", "--x\r\nContent-Disposition: form-data; name=\"_method\"\r\n\r\npatch\r\n", "/a --x", "Content-Type", "multipart/form-data; boundary=x")
	b.expect("GET", "/"+long, "", "/"+long)
	want := exchanges("POST //a/b/../c?x=1;y=%zz 202, POST:PUT /a 202, POST:PATCH /a 202, GET /" + long[:maxTarget-1] + "… 202")
	if diff := cmp.Diff(want, b.Exchanges()); diff != "" {
		t.Error(diff)
	}
}

func TestOnlyTheApplicationsOwnAddressIsRewritten(t *testing.T) {
	b := browse(t, 4000)
	for before, after := range map[string]string{
		"http://0.0.0.0:4000": "http://proxy:1", "//[::1]:4000/a?b": "http://proxy:1/a?b", "0; url=http://localhost:4000/": "0; url=http://proxy:1/",
		"/a": "/a", "http://localhost:40001/": "http://localhost:40001/", "/a?next=http://localhost:4000": "/a?next=http://localhost:4000",
	} {
		header := http.Header{"Location": {before}}
		if b.keepClient(header, "proxy:1"); header.Get("Location") != after {
			t.Errorf("%s became %s", before, header.Get("Location"))
		}
	}
}

func TestStreamsAndUpgradesPassThroughUntilClose(t *testing.T) {
	b := browse(t, serve(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Upgrade") == "" {
			fmt.Fprintln(w, "first")
			w.(http.Flusher).Flush()
			<-r.Context().Done()
			return
		}
		conn, buffered, _ := http.NewResponseController(w).Hijack()
		fmt.Fprint(conn, "HTTP/1.1 101 Switching Protocols\r\nConnection: Upgrade\r\nUpgrade: echo\r\n\r\n")
		_, _ = io.Copy(conn, buffered.Reader)
		_ = conn.Close()
	})))
	stream := b.open("GET", "/events", "").Body                                             //nolint:bodyclose // Below.
	socket := b.open("GET", "/socket", "", "Connection", "Upgrade", "Upgrade", "echo").Body //nolint:bodyclose // Below.
	fmt.Fprintln(socket.(io.Writer), "first")
	for _, body := range []io.Reader{stream, socket} {
		if line, err := bufio.NewReader(body).ReadString('\n'); line != "first\n" {
			t.Errorf("got %q, %v", line, err)
		}
	}
	_ = b.Close()
	for _, body := range []io.ReadCloser{stream, socket} {
		_, _ = io.Copy(io.Discard, body) // It would block if Close left the connection open.
		_ = body.Close()
	}
	if diff := cmp.Diff(exchanges("GET /events 200, GET /socket 101"), b.Exchanges()); diff != "" {
		t.Error(diff)
	}
}

func TestAnApplicationThatDiesIsRecorded(t *testing.T) {
	b := browse(t, serve(t, http.HandlerFunc(func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) })))
	b.expect("DELETE", "/a", "", "The application did not answer")
	if diff := cmp.Diff(exchanges("DELETE /a 0"), b.Exchanges()); diff != "" {
		t.Error(diff)
	}
}

func TestTheRecordIsBoundedAndKeepsTheWrites(t *testing.T) {
	var p Proxy
	for _, e := range exchanges(restSeen) {
		p.record(e)
	}
	for _, method := range []string{"GET", "POST"} {
		for range 3 * maxExchanges {
			p.record(Exchange{Method: method, Path: "/poll", Status: 200})
		}
		if v := Check(restReport, p.Exchanges()); len(p.seen) > maxExchanges || method == "GET" && !v.Passed() {
			t.Errorf("after a flood of %s: %d exchanges, %+v", method, len(p.seen), v)
		}
	}
}

func TestAwaitWaitsForALateApplication(t *testing.T) {
	for _, host := range []string{"127.0.0.1", "::1"} {
		t.Run(host, func(t *testing.T) {
			port, err := FreePort(t.Context())
			if err != nil {
				t.Fatal(err)
			}
			ready := make(chan error, 1)
			go func() { ready <- Await(t.Context(), port) }()
			listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", net.JoinHostPort(host, strconv.Itoa(port)))
			if err != nil {
				t.Skip(err)
			}
			var asked atomic.Int64
			server := &httptest.Server{Listener: listener, Config: &http.Server{Handler: http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
				if asked.Add(1) < 3 {
					w.WriteHeader(http.StatusServiceUnavailable)
				} else {
					w.WriteHeader(http.StatusNotFound)
				}
			})}}
			server.Start()
			defer server.Close()
			if err := <-ready; err != nil || asked.Load() != 3 {
				t.Errorf("got %v after %d requests", err, asked.Load())
			}
		})
	}
}

func TestAwaitSaysWhyItGaveUp(t *testing.T) {
	exited := errors.New("it exited")
	ctx, cancel := context.WithCancelCause(t.Context())
	defer cancel(nil)
	port := serve(t, http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		cancel(exited)
		w.WriteHeader(http.StatusServiceUnavailable)
	}))
	if err := Await(ctx, port); !errors.Is(err, exited) || !strings.Contains(err.Error(), strconv.Itoa(port)) {
		t.Errorf("got %v", err)
	}
}
