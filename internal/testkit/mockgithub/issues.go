package mockgithub

import (
	"fmt"
	"slices"
	"strings"
)

// node makes an object that can be asked for by its id.
func (s *Server) node(kind string, o object) object {
	o["__typename"], o["id"] = kind, fmt.Sprint(kind, "_", len(s.nodes))
	s.nodes[o.text("id")] = o
	return o
}

// actor takes a login that ends in [bot] for an app's.
func actor(login string) object {
	if name, isBot := strings.CutSuffix(login, "[bot]"); isBot {
		return object{"__typename": "Bot", "login": name}
	}
	return object{"__typename": "User", "login": login}
}

func (s *Server) queries() object {
	repository := object{
		"__typename": "Repository", "id": "Repository", "name": Name, "owner": actor(Owner), "url": s.URL,
		"viewerPermission": "WRITE", "defaultBranchRef": object{"name": "main"},
		"issue": s.byNumber("Issue"), "pullRequest": s.byNumber("PullRequest"),
		"issues": resolver(func(a object) any {
			return s.all("Issue", func(o object) bool {
				labelled := slices.ContainsFunc(o.list("labels"), func(l object) bool { return has(a["labels"], l.text("name")) })
				return has(a["states"], o.text("state")) && (labelled || a["labels"] == nil)
			})
		}),
		"pullRequests": resolver(func(a object) any {
			pulls := s.all("PullRequest", func(o object) bool {
				return has(a["states"], o.text("state")) && has(a["headRefName"], o.text("headRefName"))
			})
			slices.Reverse(pulls)
			return pulls
		}),
		"object": resolver(func(a object) any { return s.commit(a.text("oid")) }),
	}
	return object{
		"viewer": actor(Viewer),
		"node":   resolver(func(a object) any { return s.nodes[a.text("id")] }),
		"repository": resolver(func(a object) any {
			if name := a.text("owner") + "/" + a.text("name"); !strings.EqualFold(name, Owner+"/"+Name) {
				return fmt.Errorf("Could not resolve to a Repository with the name '%s'.", name) //nolint:revive,staticcheck // GitHub's words.
			}
			return repository
		}),
	}
}

func (s *Server) all(kind string, keep func(object) bool) []object {
	return slices.DeleteFunc(slices.Clone(s.numbered), func(o object) bool { return o["__typename"] != kind || !keep(o) })
}

func (s *Server) byNumber(kind string) resolver {
	return func(a object) any {
		if found := s.all(kind, func(o object) bool { return o["number"] == number(a["number"]) }); len(found) > 0 {
			return found[0]
		}
		return fmt.Errorf("Could not resolve to an %s with the number of %v.", kind, a["number"]) //nolint:revive,staticcheck // GitHub's words.
	}
}

// number gives an issue or a pull request the next number. Path is what its address has before that.
func (s *Server) number(kind, path string, o object) object {
	s.numbered = append(s.numbered, s.node(kind, o))
	o["number"], o["url"], o["state"], o["createdAt"] = len(s.numbered), fmt.Sprint(s.URL, path, len(s.numbered)), "OPEN", s.now()
	return o
}

// change calls do with an issue or a pull request.
func (s *Server) change(number int, do func(object)) { s.locked(func() { do(s.numbered[number-1]) }) }

// Issue opens one, and returns its number.
func (s *Server) Issue(by, title, body string) (n int) {
	s.locked(func() {
		n = number(s.number("Issue", "/issues/", object{"author": actor(by), "title": title, "body": body})["number"])
	})
	return n
}

// Label adds a label to an issue, or takes it off and adds it again.
func (s *Server) Label(issue int, by, name string) {
	s.change(issue, func(o object) {
		label := object{"name": name}
		o["labels"] = append(slices.DeleteFunc(o.list("labels"), func(l object) bool { return l["name"] == name }), label)
		o.add("timelineItems", object{"__typename": "LabeledEvent", "actor": actor(by), "createdAt": s.now(), "label": label})
	})
}

// Edit changes an issue's body.
func (s *Server) Edit(issue int, by, body string) {
	s.change(issue, func(o object) {
		o["body"], o["userContentEdits"] = body, append([]object{{"editor": actor(by), "editedAt": s.now()}}, o.list("userContentEdits")...)
	})
}

// Rename changes an issue's title.
func (s *Server) Rename(issue int, by, title string) {
	s.change(issue, func(o object) {
		o["title"] = title
		o.add("timelineItems", object{"__typename": "RenamedTitleEvent", "actor": actor(by), "createdAt": s.now()})
	})
}

// Block has one issue be blocked by another.
func (s *Server) Block(issue, by int) {
	s.change(issue, func(o object) { o.add("blockedBy", s.numbered[by-1]) })
}

// Comment adds a comment to an issue or a pull request.
func (s *Server) Comment(number int, by, body string) {
	s.change(number, func(o object) { o.add("comments", s.comment("IssueComment", by, body)) })
}

func (s *Server) comment(kind, by, body string) object {
	return s.node(kind, object{"author": actor(by), "body": body, "viewerDidAuthor": by == Viewer, "isMinimized": false})
}

// Posted returns the comments that gh's login has on an issue or a pull request.
func (s *Server) Posted(number int) (bodies []string) {
	s.change(number, func(o object) {
		for _, c := range o.list("comments") {
			if c["viewerDidAuthor"] == true {
				bodies = append(bodies, c.text("body"))
			}
		}
	})
	return bodies
}

// Field returns a field of an issue or a pull request by its name in GraphQL, or "" if there is no such number.
func (s *Server) Field(number int, name string) (value string) {
	s.locked(func() {
		if number <= len(s.numbered) {
			value = fmt.Sprint(s.numbered[number-1].get(name))
		}
	})
	return value
}

// Close closes an issue or a pull request.
func (s *Server) Close(number int) { s.change(number, func(o object) { s.end(o, "CLOSED") }) }

func (s *Server) end(o object, state string) {
	o["headRefOid"], o["state"], o["closedAt"] = o.get("headRefOid"), state, s.now()
}

func (s *Server) mutators() object {
	root := object{}
	for name, mutate := range map[string]func(input object) any{
		"addComment": func(in object) any {
			s.nodes[in.text("subjectId")].add("comments", s.comment("IssueComment", Viewer, in.text("body")))
			return nil
		},
		"updateIssueComment":            s.set("id", "body", func(in object) any { return in["body"] }),
		"closeIssue":                    s.set("issueId", "state", func(object) any { return "CLOSED" }),
		"updatePullRequest":             s.set("pullRequestId", "baseRefName", func(in object) any { return in["baseRefName"] }),
		"convertPullRequestToDraft":     s.set("pullRequestId", "isDraft", func(object) any { return true }),
		"markPullRequestReadyForReview": s.set("pullRequestId", "isDraft", func(object) any { return false }),
		"createPullRequest":             s.createPull,
		"mergePullRequest":              s.mergePull,
	} {
		root[name] = resolver(func(a object) any {
			input, _ := a["input"].(map[string]any)
			result := mutate(input)
			if err, refused := result.(error); refused {
				return err
			}
			s.mutations = append(s.mutations, name)
			if s.after != nil {
				s.after(name)
			}
			return object{"pullRequest": result}
		})
	}
	return root
}

// set returns a mutation of one field, in the node whose id is under that key.
func (s *Server) set(key, field string, value func(input object) any) func(object) any {
	return func(in object) any {
		s.nodes[in.text(key)][field] = value(in)
		return nil
	}
}
