package web

import (
	"crypto/sha256"
	"crypto/subtle"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"
)

// contentPolicy lets a page load only its own files, and never turn text into markup.
const contentPolicy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
	"base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'; trusted-types 'none'"

func withPolicy(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		h := w.Header()
		h.Set("Content-Security-Policy", contentPolicy)
		h.Set("X-Content-Type-Options", "nosniff")
		h.Set("Referrer-Policy", "no-referrer")
		h.Set("Cross-Origin-Resource-Policy", "same-origin")
		h.Set("Cache-Control", "no-store")
		next.ServeHTTP(w, r)
	})
}

// ownSiteOnly refuses requests that another site's page makes, whether in its
// own name or by pointing that name at this address.
func (s *server) ownSiteOnly(next http.Handler) http.Handler {
	return handler(func(w http.ResponseWriter, r *http.Request) error {
		if host := (&url.URL{Host: r.Host}).Hostname(); !s.allows(host) && !isOwnAddress(host, r) {
			return refuse(http.StatusForbidden, "the host %q is not allowed; start factory serve with --allow-host to allow it", host)
		}
		if origin := r.Header.Get("Origin"); origin != "" && !s.isOwnOrigin(origin, r) {
			return refuse(http.StatusForbidden, "requests from the origin %q are refused", origin)
		}
		if site := r.Header.Get("Sec-Fetch-Site"); (site == "cross-site" || site == "same-site") && r.Header.Get("Sec-Fetch-Mode") != "navigate" {
			return refuse(http.StatusForbidden, "requests from other sites are refused")
		}
		next.ServeHTTP(w, r)
		return nil
	})
}

func (s *server) allows(host string) bool {
	return slices.ContainsFunc(s.opts.Hosts, func(allowed string) bool { return strings.EqualFold(allowed, host) })
}

// isOwnAddress reports whether host is loopback, or the address that the request came to.
func isOwnAddress(host string, r *http.Request) bool {
	addr, err := netip.ParseAddr(host)
	if err != nil {
		return strings.EqualFold(host, "localhost")
	}
	local, _ := r.Context().Value(http.LocalAddrContextKey).(*net.TCPAddr)
	return addr.IsLoopback() || local != nil && local.AddrPort().Addr().Unmap() == addr.Unmap()
}

// isOwnOrigin also takes an allowed name on its usual port, for a proxy that puts another in the Host header.
func (s *server) isOwnOrigin(origin string, r *http.Request) bool {
	u, err := url.Parse(origin)
	return err == nil && (strings.EqualFold(u.Host, r.Host) || u.Port() == "" && s.allows(u.Host) && !isOwnAddress(u.Host, r))
}

func (s *server) needToken(next http.Handler) http.Handler {
	return handler(func(w http.ResponseWriter, r *http.Request) error {
		if !s.hasToken(r) {
			w.Header().Set("WWW-Authenticate", "Bearer")
			return refuse(http.StatusUnauthorized, "the token is missing or wrong; send it as Authorization: Bearer TOKEN")
		}
		next.ServeHTTP(w, r)
		return nil
	})
}

// hasToken looks at no cookie, because a browser sends cookies to every port of a
// host, and so to any server that an agent has started on this machine.
func (s *server) hasToken(r *http.Request) bool {
	token := r.URL.Query().Get("token")
	if scheme, value, _ := strings.Cut(r.Header.Get("Authorization"), " "); strings.EqualFold(scheme, "Bearer") {
		token = value
	}
	given, wanted := sha256.Sum256([]byte(token)), sha256.Sum256([]byte(s.opts.Token))
	return token != "" && subtle.ConstantTimeCompare(given[:], wanted[:]) == 1
}
