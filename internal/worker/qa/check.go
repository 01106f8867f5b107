package qa

import (
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/ralphfactory/ralph-factory/internal/text"
)

// TaskLine is the line that a QA agent's task gains.
const TaskLine = "Test all CRUD operations — not just page loads."

// Instructions tell the agent what Check looks for. They start with TaskLine.
const Instructions = TaskLine + `

The application is running at the address in $RALPH_QA_URL. Send every request there: it is a proxy
that records them, and your report is checked against its record. Create something, read it, update
it and delete it. After each write, GET a page or list that shows the result.

In the report, give the request that you made for each operation on a line of its own, with its real
method and path, whether it worked or not. For example:

Create: POST /items
Read: GET /items/7
Update: PUT /items/7
Delete: POST /items/7/delete`

// Verdict is what is wrong with a test, in sentences of one printable line.
type Verdict struct {
	// Broken are the requests that the proxy saw fail. The application needs work.
	Broken []string
	// Unproven are the operations that were not named, not made or not read
	// back. The test needs doing again.
	Unproven []string
}

// Passed reports whether nothing is wrong.
func (v Verdict) Passed() bool { return len(v.Broken)+len(v.Unproven) == 0 }

// Problems returns all that is wrong, what is broken first.
func (v Verdict) Problems() []string { return slices.Concat(v.Broken, v.Unproven) }

// Check judges a Markdown report by what the proxy saw. It passes if the report
// names a request for each of create, read, update and delete, the four are
// distinct, each succeeded, and each write was followed by a successful read.
func Check(report string, seen []Exchange) Verdict {
	j := judge{seen: seen}
	firm, loose := readReport(report)
	proofs := map[operation][]proof{}
	for _, op := range operations {
		if claims := firm[op]; claims != nil {
			proofs[op] = j.operation(op, claims, true)
		} else {
			proofs[op] = j.operation(op, loose[op], false)
		}
	}
	if j.Passed() && !distinct(nil, proofs[opCreate], proofs[opUpdate], proofs[opDelete]) {
		j.Unproven = append(j.Unproven, text.Line(fmt.Sprintf(
			"Create (%s), Update (%s) and Delete (%s) must be distinct requests, differing in method, path or query",
			proofs[opCreate][0].claim, proofs[opUpdate][0].claim, proofs[opDelete][0].claim)))
	}
	return j.Verdict
}

type judge struct {
	Verdict
	seen []Exchange
}

// proof is an exchange that bears a claim out.
type proof struct {
	claim    claim
	exchange Exchange
}

// flaw is why a claim has no proof.
type flaw struct {
	message string
	broken  bool
	// grave is set if it counts even where another request shows the operation.
	// A refusal does not: a good test also makes requests that should be refused.
	grave bool
}

// operation returns the proofs of op, and notes what is wrong with its claims.
func (j *judge) operation(op operation, claims []claim, firm bool) (proofs []proof) {
	note := func(f flaw) {
		list := &j.Unproven
		if f.broken {
			list = &j.Broken
		}
		*list = append(*list, text.Line(string(op)+": "+f.message))
	}
	suitable := slices.DeleteFunc(slices.Clone(claims), func(c claim) bool { return !c.suits(op) })
	switch {
	case len(suitable) > 0:
	case !firm:
		note(flaw{message: fmt.Sprintf(`the report names no request; write a line "%s: METHOD /path"`, op)})
	case op == opRead:
		note(flaw{message: claims[0].String() + " is not a GET"})
	default:
		note(flaw{message: claims[0].String() + " is not a write"})
	}

	var flaws []flaw
	for _, c := range suitable {
		if found, f := j.prove(op, c); found != nil {
			proofs = append(proofs, found...)
		} else {
			flaws = append(flaws, f)
		}
	}
	for _, f := range flaws {
		if proofs == nil || f.grave && firm {
			note(f)
		}
	}
	return proofs
}

// prove returns a claim's proofs, or else its flaw.
func (j *judge) prove(op operation, c claim) (proofs []proof, f flaw) {
	f = flaw{message: "the proxy never saw " + c.String(), grave: op != opRead}
	tried := map[string]bool{} // Of the same successful requests, the first has the most reads after it.
	crashed := false
	// Forms that update and delete may differ only in "_method". Neither stands in for the other.
	deleting := op == opDelete && slices.ContainsFunc(j.seen, func(e Exchange) bool { return e.Override == http.MethodDelete && c.matches(e) })
	for i, e := range j.seen {
		switch {
		case !c.matches(e) || tried[e.request()] || deleting != (e.Override == http.MethodDelete):
		case !e.succeeded():
			if len(tried) == 0 && !crashed {
				f, crashed = answerFlaw(e), e.crashed()
			}
		default:
			tried[e.request()] = true
			if unread, ok := j.readBack(op, i); !ok {
				f = unread
				continue
			}
			proofs = append(proofs, proof{c, e})
			if len(proofs) == 3 {
				return proofs, f // That is enough to find distinct writes among.
			}
		}
	}
	return proofs, f
}

// answerFlaw describes an exchange that did not succeed.
func answerFlaw(e Exchange) flaw {
	if e.failed() {
		return flaw{message: "the proxy saw it fail: " + e.String(), broken: true, grave: e.crashed()}
	}
	return flaw{message: e.String() + " only leads elsewhere; make and name the request that it leads to"}
}

// readBack looks for a successful read after the write at i. After a delete,
// finding the thing gone is a success too.
func (j *judge) readBack(op operation, i int) (f flaw, ok bool) {
	if op == opRead {
		return flaw{}, true
	}
	write := j.seen[i]
	f = flaw{message: write.String() + " was not followed by a successful GET"}
	for _, e := range j.seen[i+1:] {
		gone := e.Status == http.StatusNotFound || e.Status == http.StatusGone
		switch {
		case !e.isRead():
		case e.succeeded(), op == opDelete && gone && isItem(e.Path, write.Path):
			return flaw{}, true
		case e.crashed() && !f.broken:
			f = flaw{message: "the read after " + write.String() + " failed: " + e.String(), broken: true, grave: true}
		}
	}
	return f, false
}

// isItem reports whether path is what was deleted, as /items/7 is for itself
// and for /items/7/delete.
func isItem(path, deleted string) bool {
	path, deleted = strings.TrimSuffix(path, "/"), strings.TrimSuffix(deleted, "/")
	return path == deleted || path+"/delete" == deleted
}

// distinct reports whether a proof can be taken from each list so that no two
// are the same request, either as named or as made.
func distinct(taken []proof, lists ...[]proof) bool {
	if len(lists) == 0 {
		return true
	}
	return slices.ContainsFunc(lists[0], func(p proof) bool {
		repeats := slices.ContainsFunc(taken, func(q proof) bool {
			return p.exchange.request() == q.exchange.request() || p.claim == q.claim && p.exchange.Override == q.exchange.Override
		})
		return !repeats && distinct(append(slices.Clip(taken), p), lists[1:]...)
	})
}
