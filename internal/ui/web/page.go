package web

import (
	"embed"
	"net/http"
)

//go:embed static
var static embed.FS

//go:embed index.html
var index []byte

// page serves the dashboard's empty shell. A browser that comes back without
// the link needs it too: its script then sends the token that it has kept, or asks for one.
func (s *server) page(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	if !s.hasToken(r) {
		w.Header().Set("WWW-Authenticate", "Bearer")
		w.WriteHeader(http.StatusUnauthorized)
	}
	_, _ = w.Write(index) // The client may have gone.
}
