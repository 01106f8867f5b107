package web

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/ralphfactory/ralph-factory/beads"
	"github.com/ralphfactory/ralph-factory/factory"
	"github.com/ralphfactory/ralph-factory/internal/ui/action"
)

const endless = "steps: [{id: first, run: 'sleep 60'}, {id: second, run: 'true'}]"

func TestPauseAndCancel(t *testing.T) {
	s := newSite(t)
	id := s.run("long", endless)
	post := func(status int, path, body string) string {
		return s.call(status, http.MethodPost, "/api/v1/pipelines/"+path, body)
	}
	type reply struct {
		ID    string
		State beads.PipelineState
	}
	mustContain(t, post(http.StatusNotFound, "nothing/pause", ""), "nothing")
	mustContain(t, post(http.StatusBadRequest, "long/cancel", `{"note": "x"}`), "unknown field")
	s.call(http.StatusMethodNotAllowed, http.MethodGet, "/api/v1/pipelines/long/cancel", "")

	if got := decode[reply](t, post(http.StatusOK, "long/pause", "")); got.ID != id {
		t.Errorf("paused %+v", got)
	}
	paused := false
	if err := s.factory.Events(t.Context(), factory.EventFilter{}, func(e factory.Event) error {
		paused = paused || e.Type == beads.PipelinePaused
		return nil
	}); err != nil || !paused {
		t.Errorf("the journal has no pause: %v", err)
	}
	if got := decode[reply](t, post(http.StatusOK, id+"/cancel", "{}")); got != (reply{id, beads.PipelineIsAborted}) {
		t.Errorf("cancelled %+v", got)
	}
	mustContain(t, post(http.StatusConflict, "long/pause", ""), "already aborted")
}

func TestEveryActionIsBehindTheGuard(t *testing.T) {
	s := newSite(t)
	s.run("long", endless)
	for _, row := range action.All() {
		path := fmt.Sprintf("/api/v1/%ss/long/%s", row.On, row.Name)
		s.call(http.StatusUnauthorized, http.MethodPost, path, "{}", "Authorization: Bearer wrong")
		s.call(http.StatusForbidden, http.MethodPost, path, "{}", "Origin: http://elsewhere.example")
	}
	s.await("long", beads.PipelineIsRunning)
}

func TestReadParams(t *testing.T) {
	flags := []action.Param{{Name: "note"}, {Name: "squash", Kind: action.Switch}, {Name: "wide", Kind: action.Switch, Route: "widely"}}
	needy := append([]action.Param{{Name: "how", Kind: action.Argument}}, flags...)
	for _, c := range []struct {
		params     []action.Param
		body, want string
	}{
		{flags, `{"note": "hi", "squash": true}`, "map[note:hi] map[squash:true] <nil>"},
		{flags, "", "map[] map[] <nil>"},
		{needy, "", "EOF"},
		{flags, `{"note": `, "unexpected EOF"},
		{flags, `{"squash": "yes"}`, "squash of type bool"},
		{flags, `{"wide": true}`, `unknown field "wide"`},
	} {
		r := action.NewRequest("factory", "p")
		err := readParams(strings.NewReader(c.body), c.params, r)
		mustContain(t, fmt.Sprint(r.Texts, r.Switches, err), c.want)
	}
}
