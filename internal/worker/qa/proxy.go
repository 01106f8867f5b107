package qa

import (
	"bufio"
	"cmp"
	"context"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httputil"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/ralphfactory/ralph-factory/internal/text"
)

const (
	maxExchanges = 10_000
	// maxTarget bounds a recorded method, path or query.
	maxTarget = 1 << 10
	// formPeek is how much of a form is searched for "_method".
	formPeek = 4 << 10
	// localHost matches the names that an application may give this machine.
	localHost = `(?:localhost|127\.0\.0\.1|0\.0\.0\.0|\[::1?\])`
)

var (
	cookieDomain = regexp.MustCompile(`(?i);\s*domain=\.?` + localHost + `\s*(;|$)`)
	// methodField matches "_method" in a query, a plain form or a multipart one.
	methodField = regexp.MustCompile(`(?i)(?:(?:^|&)_method=|name="_method"\r\n\r\n)(put|patch|delete)\b`)
)

// Proxy is a reverse proxy on loopback that records what passes through it.
type Proxy struct {
	// URL is where the proxy listens, as "http://127.0.0.1:PORT".
	URL string

	server *http.Server
	cancel context.CancelFunc
	relay  httputil.ReverseProxy
	// appURL matches the application's own address in a header.
	appURL *regexp.Regexp

	mu   sync.Mutex
	seen []Exchange
}

// NewProxy starts a proxy to the application on a loopback port. The caller
// must Close it.
func NewProxy(ctx context.Context, port int) (*Proxy, error) {
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", anyLoopbackPort)
	if err != nil {
		return nil, fmt.Errorf("starting the QA proxy: %w", err)
	}
	quiet := log.New(io.Discard, "", 0)
	p := &Proxy{
		URL:    "http://" + listener.Addr().String(),
		appURL: regexp.MustCompile(fmt.Sprintf(`(?i)^(\d+;\s*url=)?(?:http:)?//%s:%d\b`, localHost, port)),
		relay: httputil.ReverseProxy{
			Rewrite: func(r *httputil.ProxyRequest) {
				// Host stays the proxy's, so links lead back here and agree with Origin.
				r.Out.URL.Scheme, r.Out.URL.Host, r.Out.URL.RawQuery = "http", "localhost", r.In.URL.RawQuery
			},
			Transport:     transportTo(port),
			FlushInterval: -1,
			ErrorLog:      quiet,
		},
	}
	ctx, p.cancel = context.WithCancel(ctx)
	p.server = &http.Server{
		Handler:           http.HandlerFunc(p.serve),
		BaseContext:       func(net.Listener) context.Context { return ctx },
		ReadHeaderTimeout: time.Minute,
		ErrorLog:          quiet,
	}
	go p.server.Serve(listener) //nolint:errcheck // It returns when the proxy is closed.
	return p, nil
}

// Close stops the proxy and ends its connections, upgraded ones too.
func (p *Proxy) Close() error {
	defer p.cancel()
	return p.server.Close()
}

// Exchanges returns what has passed, in the order of the answers. An exchange
// is there before its client sees the answer. Past 10,000, old reads give way
// first. It may be called after Close.
func (p *Proxy) Exchanges() []Exchange {
	p.mu.Lock()
	defer p.mu.Unlock()
	return slices.Clone(p.seen)
}

func (p *Proxy) serve(w http.ResponseWriter, r *http.Request) {
	short := func(s string) string { return strings.Clone(text.Head(s, maxTarget)) }
	e := Exchange{Method: short(r.Method), Override: override(r), Path: short(r.URL.Path), Query: short(r.URL.RawQuery)}
	// An application may answer while the request is still arriving.
	_ = http.NewResponseController(w).EnableFullDuplex()

	relay := p.relay
	relay.ModifyResponse = func(response *http.Response) error {
		e.Status = response.StatusCode
		p.record(e)
		p.keepClient(response.Header, r.Host)
		return nil
	}
	relay.ErrorHandler = func(w http.ResponseWriter, _ *http.Request, err error) {
		if e.Status == 0 {
			p.record(e)
		}
		http.Error(w, "The application did not answer: "+err.Error(), http.StatusBadGateway)
	}
	relay.ServeHTTP(w, r)
}

// keepClient rewrites the headers that would lead a client past the proxy,
// which it knows as host.
func (p *Proxy) keepClient(header http.Header, host string) {
	origin := url.URL{Scheme: "http", Host: host}
	for _, name := range []string{"Location", "Content-Location", "Refresh", "Hx-Redirect", "Hx-Location"} {
		for i, value := range header[name] {
			if match := p.appURL.FindStringSubmatch(value); match != nil {
				header[name][i] = match[1] + origin.String() + value[len(match[0]):]
			}
		}
	}
	for i, cookie := range header["Set-Cookie"] {
		header["Set-Cookie"][i] = cookieDomain.ReplaceAllString(cookie, "$1")
	}
}

// override returns the method that a POST stands in for. The body is left whole.
func override(r *http.Request) string {
	if r.Method != http.MethodPost {
		return ""
	}
	var form []byte
	if kind := r.Header.Get("Content-Type"); strings.Contains(kind, "form-urlencoded") || strings.Contains(kind, "form-data") {
		body := bufio.NewReaderSize(r.Body, formPeek)
		form, _ = body.Peek(formPeek) // A body that breaks off does so again when it is relayed.
		r.Body = struct {
			io.Reader
			io.Closer
		}{body, r.Body}
	}
	asked := "_method=" + cmp.Or(r.Header.Get("X-Http-Method-Override"), r.Header.Get("X-Http-Method"))
	if match := methodField.FindStringSubmatch(asked + "&" + r.URL.RawQuery + "&" + string(form)); match != nil {
		return strings.Clone(strings.ToUpper(match[1]))
	}
	return ""
}

func (p *Proxy) record(e Exchange) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if len(p.seen) == maxExchanges {
		p.seen = thin(p.seen)
	}
	p.seen = append(p.seen, e)
}

// thin drops a quarter of the record. The oldest go first, but writes and the
// few exchanges after each go last, as a verdict rests on those.
func thin(seen []Exchange) []Exchange {
	const keptAfterWrite = 10
	excess, sinceWrite, kept := len(seen)/4, 0, seen[:0]
	for _, e := range seen {
		sinceWrite++
		if isWrite(e.Method) {
			sinceWrite = 0
		}
		if excess > 0 && sinceWrite > keptAfterWrite {
			excess--
		} else {
			kept = append(kept, e)
		}
	}
	return slices.Delete(kept, 0, excess)
}
