package web

import (
	"net/http"
	"strings"
	"testing"

	"github.com/ralphfactory/ralph-factory/beads"
)

func TestNothingWithoutTheToken(t *testing.T) {
	s := newSite(t)
	id := s.run("private", stuck)
	s.await(id, beads.PipelineIsPaused)

	for _, credentials := range []string{"", "Bearer", "Bearer wrong", "Bearer " + testToken + "x", "Basic " + testToken} {
		for _, route := range []string{
			"GET /", "GET /?token=", "GET /metrics", "GET /api/v1/pipelines", "GET /api/v1/pipelines?token=wrong", "GET /api/v1/pipelines/private",
			"GET /api/v1/pipelines/private/logs", "GET /api/v1/pipelines/private/diff", "GET /api/v1/pipelines/private/output",
			"GET /api/v1/asks", "GET /api/v1/failures", "GET /api/v1/failures/causes", "GET /api/v1/usage", "GET /api/v1/usage/hourly",
			"GET /api/v1/events", "GET /elsewhere", "POST /api/v1/asks/private/answer", "POST /api/v1/asks/private/answer-alike",
			"GET /api/v1/workflows", "POST /api/v1/workflows/loop/run", "POST /api/v1/pipelines/private/resume",
			"GET /api/v1/reviews", "GET /api/v1/reviews/private", "GET /api/v1/reviews/private/diff", "POST /api/v1/merge",
		} {
			method, path, _ := strings.Cut(route, " ")
			body := s.call(http.StatusUnauthorized, method, path, `{"action": "abort"}`, "Authorization: "+credentials)
			if strings.Contains(body, id) || strings.Contains(body, "locked") || strings.Contains(body, testToken) {
				t.Errorf("%s gave away: %s", route, body)
			}
		}
	}
	mustContain(t, s.call(http.StatusOK, http.MethodGet, "/api/v1/asks?token="+testToken, "", "Authorization: "), id)
	mustContain(t, s.call(http.StatusOK, http.MethodGet, "/healthz", "", "Authorization: ", "Host: any.example"), "ok")
}

func TestOtherHostsAndOrigins(t *testing.T) {
	s := newSite(t)
	for _, headers := range [][]string{
		{"Origin: " + s.url, "Sec-Fetch-Site: same-origin"},
		{"Host: localhost:9000", "Origin: http://localhost:9000"},
		{"Host: [::1]:9000"},
		{"Host: Factory.example", "Origin: https://factory.example"},
		{"Origin: https://factory.example"},
		{"Sec-Fetch-Site: cross-site", "Sec-Fetch-Mode: navigate"},
	} {
		s.call(http.StatusOK, http.MethodGet, "/", "", headers...)
	}
	for _, headers := range [][]string{
		{"Host: other.example"},
		{"Host: other.example", "Origin: http://other.example"},
		{"Host: localhost.other.example"},
		{"Host: 192.0.2.1"},
		{"Origin: http://other.example"},
		{"Origin: http://127.0.0.1:1"},
		{"Origin: null"},
		{"Origin: https://factory.example:3000"},
		{"Sec-Fetch-Site: same-site", "Sec-Fetch-Mode: no-cors"},
	} {
		s.call(http.StatusForbidden, http.MethodGet, "/api/v1/pipelines", "", headers...)
		s.call(http.StatusForbidden, http.MethodPost, "/api/v1/asks/any/answer", `{"action": "abort"}`, headers...)
	}
}
