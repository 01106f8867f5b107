package qa

import (
	"cmp"
	"net/http"
	"path"
	"slices"
	"strconv"
	"strings"
)

// Exchange is a request that passed through the proxy, and its answer.
type Exchange struct {
	Method string `json:"method"`
	// Override is the method that a POST asked to be taken for, as HTML forms
	// do with a "_method" field. It is usually empty.
	Override string `json:"override,omitempty"`
	// Path is unescaped, and Query is as it was sent.
	Path  string `json:"path"`
	Query string `json:"query,omitempty"`
	// Status is 0 if the application gave no answer.
	Status int `json:"status"`
}

// String returns a line such as "POST /items → 201".
func (e Exchange) String() string {
	answer := "no answer"
	if e.Status != 0 {
		answer = strconv.Itoa(e.Status)
	}
	return requestLine(e.Method, e.Path, e.Query) + " → " + answer
}

func requestLine(method, path, query string) string {
	return strings.TrimSuffix(method+" "+path+"?"+query, "?")
}

// request is what two exchanges have in common if the proxy cannot tell them apart.
func (e Exchange) request() string {
	return requestLine(cmp.Or(e.Override, e.Method), strings.TrimSuffix(e.Path, "/"), e.Query)
}

func isWrite(method string) bool {
	return !slices.Contains([]string{http.MethodGet, http.MethodHead, http.MethodOptions, http.MethodTrace}, method)
}

// isRead reports whether e asks for a page or for data, and not for one of the
// files that a browser fetches by itself.
func (e Exchange) isRead() bool {
	return e.Method == http.MethodGet &&
		!slices.Contains([]string{".ico", ".css", ".js", ".mjs", ".map", ".woff", ".woff2", ".ttf"}, path.Ext(e.Path))
}

// succeeded counts the redirects that answer a form, but not those that ask
// for a request to be made elsewhere.
func (e Exchange) succeeded() bool {
	if isWrite(e.Method) {
		return e.Status/100 == 2 || e.Status == http.StatusFound || e.Status == http.StatusSeeOther
	}
	return e.Status/100 == 2 || e.Status == http.StatusNotModified
}

func (e Exchange) failed() bool { return e.Status >= 400 || e.Status == 0 }

// crashed reports a failure that no request deserves.
func (e Exchange) crashed() bool { return e.Status >= 500 || e.Status == 0 }
