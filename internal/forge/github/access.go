package github

import (
	"context"
	"encoding/json"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"time"

	"github.com/ralphfactory/ralph-factory/internal/forge"
)

// actor is who did something. It is zero for an account that has been deleted.
type actor struct {
	Type  string `json:"__typename"`
	Login string
}

const actorFields = `{__typename login}`

func (a actor) String() string {
	if a.Login == "" {
		return "a deleted account"
	}
	return a.Login
}

// access is what is known of someone's rights in a repository.
type access int

const (
	stranger access = iota
	writer
	// concealed counts as stranger. GitHub tells of others' rights only to a login that can itself push.
	concealed
)

// accessLife is how long a finding is remembered, and so how long someone is trusted after losing write access.
const accessLife = 5 * time.Minute

type accessCache struct {
	mu    sync.Mutex
	known map[string]accessFinding
}

type accessFinding struct {
	access
	at time.Time
}

// accessOf finds out whether someone can push to a repository. A comment's authorAssociation
// cannot tell that: a member or a collaborator may have no more than read access.
func (c *client) accessOf(ctx context.Context, at place, who actor) (access, error) {
	switch {
	case who.Type != "User": // A bot's login may also be some user's.
		return stranger, nil
	case strings.EqualFold(who.Login, at.owner):
		return writer, nil
	}
	path := at.path("collaborators/" + url.PathEscape(who.Login) + "/permission")
	c.access.mu.Lock()
	defer c.access.mu.Unlock()
	if found := c.access.known[at.host+path]; time.Since(found.at) < accessLife {
		return found.access, nil
	}
	found, err := c.askAccess(ctx, at.host, path)
	if err != nil {
		return stranger, err
	}
	c.access.known[at.host+path] = accessFinding{found, time.Now()}
	return found, nil
}

func (c *client) askAccess(ctx context.Context, host, path string) (access, error) {
	r, err := c.api(ctx, host, "", path)
	switch {
	case r.status == http.StatusNotFound:
		return stranger, nil
	case r.status == http.StatusForbidden && !forge.IsOutage(err):
		return concealed, nil
	case err != nil:
		return stranger, err
	}
	var answer struct{ Permission string } // The role maintain is given as write, and triage as read.
	if err := json.Unmarshal([]byte(r.body), &answer); err != nil || answer.Permission != "admin" && answer.Permission != "write" {
		return stranger, err
	}
	return writer, nil
}

// gate judges people for one repository. After an error it trusts nobody, and err has that error.
type gate struct {
	ask func(actor) (access, error)
	err error
}

func (c *client) gate(ctx context.Context, at place) *gate {
	return &gate{ask: func(who actor) (access, error) { return c.accessOf(ctx, at, who) }}
}

func (g *gate) access(who actor) (found access) {
	if g.err == nil {
		found, g.err = g.ask(who)
	}
	return found
}

func (g *gate) admits(who actor) bool { return g.access(who) == writer }

// describe names someone who is not admitted, with the reason.
func (g *gate) describe(who actor) string {
	if g.access(who) == concealed {
		return who.String() + ", whose access gh's login may not see"
	}
	return who.String() + ", who has no write access"
}
