package github

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/textproto"
	"strconv"
	"strings"
	"time"

	"github.com/ralphfactory/ralph-factory/internal/forge"
)

// response is what gh api --include has printed. Its status is 0 if there was no answer.
type response struct {
	status int
	body   string
}

// api calls the REST or the GraphQL API. An outage gets the time that GitHub has named for its end.
func (c *client) api(ctx context.Context, host, stdin string, args ...string) (response, error) {
	printed, err := c.run(ctx, host, stdin, append(append([]string{"api"}, args...), "--include")...)
	reader := textproto.NewReader(bufio.NewReader(strings.NewReader(printed)))
	// Without an answer there is nothing to read, and err says why.
	first, _ := reader.ReadLine()
	header, _ := reader.ReadMIMEHeader()
	body, _ := io.ReadAll(reader.R)
	r := response{body: string(body)}
	if words := strings.Fields(first); len(words) > 1 {
		r.status, _ = strconv.Atoi(words[1])
	}
	if err != nil && r.status >= 500 {
		return r, &forge.Outage{Cause: err}
	}
	if outage, ok := errors.AsType[*forge.Outage](err); ok {
		outage.Until = resumes(header)
	}
	return r, err
}

// resumes returns when a rate limit ends, or zero.
func resumes(header textproto.MIMEHeader) time.Time {
	if seconds, err := strconv.Atoi(header.Get("Retry-After")); err == nil {
		return time.Now().Add(time.Duration(seconds) * time.Second)
	}
	if reset, err := strconv.ParseInt(header.Get("X-Ratelimit-Reset"), 10, 64); err == nil && header.Get("X-Ratelimit-Remaining") == "0" {
		return time.Unix(reset, 0)
	}
	return time.Time{}
}

type variables map[string]any

// graphql sends a query or a mutation, and reads its data into result, which may be nil.
func (c *client) graphql(ctx context.Context, host, document string, vars variables, result any) error {
	request, err := json.Marshal(map[string]any{"query": document, "variables": vars})
	if err != nil {
		return err
	}
	r, err := c.api(ctx, host, string(request), "graphql", "--input", "-")
	if err != nil {
		return err
	}
	if err := json.Unmarshal([]byte(r.body), &struct{ Data any }{result}); err != nil {
		return fmt.Errorf("gh api graphql: its answer cannot be read: %w", err)
	}
	return nil
}

// inRepository asks for some fields of a repository. Parameters declares the variables that they use.
func (c *client) inRepository(ctx context.Context, at place, parameters, fields string, vars variables, result any) error {
	all := variables{"owner": at.owner, "name": at.name}
	maps.Copy(all, vars)
	document := fmt.Sprintf(`query($owner: String!, $name: String!, %s) {repository(owner: $owner, name: $name) {%s}}`, parameters, fields)
	return c.graphql(ctx, at.host, document, all, &struct{ Repository any }{result})
}

// mutate runs the named mutation, whose input has the type that GitHub names after it.
func (c *client) mutate(ctx context.Context, address, name string, input variables) error {
	at, err := parse(address)
	if err != nil {
		return err
	}
	document := fmt.Sprintf(`mutation($input: %sInput!) {%s(input: $input) {clientMutationId}}`, strings.ToUpper(name[:1])+name[1:], name)
	return c.graphql(ctx, at.host, document, variables{"input": input}, nil)
}

// page is a connection's nodes, as far as they have been read.
type page[T any] struct {
	Nodes    []T
	PageInfo struct {
		HasNextPage bool
		EndCursor   string
	}
}

// connection is a list within an object, which GitHub hands out a page at a time.
type connection[T any] struct {
	// within is the object's type, and arguments are the field's, with the size of a page.
	within, field, arguments string
	// nodes are the fields to read of each element.
	nodes string
}

// first returns the selection of the first page, for a query of the object.
func (n connection[T]) first() string { return n.selection("") }

func (n connection[T]) selection(more string) string {
	return fmt.Sprintf(`%s(%s%s) {pageInfo {hasNextPage endCursor} nodes {%s}}`, n.field, n.arguments, more, n.nodes)
}

// all returns the nodes of the first page, and of all that follow it in the object with that id.
func (n connection[T]) all(ctx context.Context, c *client, host, id string, last page[T]) ([]T, error) {
	document := fmt.Sprintf(`query($id: ID!, $after: String!) {node(id: $id) {... on %s {page: %s}}}`, n.within, n.selection(", after: $after"))
	nodes := last.Nodes
	for last.PageInfo.HasNextPage {
		var next struct{ Node struct{ Page page[T] } }
		if err := c.graphql(ctx, host, document, variables{"id": id, "after": last.PageInfo.EndCursor}, &next); err != nil {
			return nil, err
		}
		last = next.Node.Page
		nodes = append(nodes, last.Nodes...)
	}
	return nodes, nil
}
