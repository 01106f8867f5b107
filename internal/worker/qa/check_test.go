package qa

import (
	"strconv"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

const (
	restReport = "Create: POST /items\nRead: GET /items/1\nUpdate: PUT /items/1\nDelete: DELETE /items/1\n"
	restSeen   = "POST /items 201, GET /items/1 200, PUT /items/1 200, GET /items/1 200, DELETE /items/1 204, GET /items 200"
)

// exchanges reads "POST /items 201, POST:PUT /items/1 303".
func exchanges(s string) (seen []Exchange) {
	for item := range strings.SplitSeq(s, ",") {
		var e Exchange
		words := strings.Fields(item)
		e.Method, e.Override, _ = strings.Cut(words[0], ":")
		e.Path, e.Query, _ = strings.Cut(words[1], "?")
		e.Status, _ = strconv.Atoi(words[2])
		seen = append(seen, e)
	}
	return seen
}

func TestReportForms(t *testing.T) {
	for name, report := range map[string]string{
		"plain":         restReport,
		"Windows":       "\uFEFF" + strings.ReplaceAll(restReport, "\n", "\r\n"),
		"lower case":    strings.ToLower(restReport),
		"upper labels":  "CREATE: POST /items\nREAD: GET /items/1\nUPDATE: PUT /items/1\nDELETE: DELETE /items/1",
		"fenced":        "```\n" + restReport + "```",
		"one line":      strings.ReplaceAll(restReport, "\n", "; "),
		"emphasis":      "- **Create**: `POST /items`\n* __Read:__ **GET** `/items/1`\n1. _Update_ — _PUT /items/1_\n- [x] ✅ *Delete* (item 1): DELETE /items/1.",
		"remarks":       "Create: POST /items→201, then GET /x\nRead / list: GET /items/1 (200)\nUpdate: PUT /items/1, as PATCH /items/1 is missing\nDelete (DELETE /items/1): fine",
		"table":         "| Op | Method | Path |\n|---|---|---|\n| Create | POST | /items |\n|Read|GET|/items/1|\n| Update | `PUT /items/1` | 200 |\n| Delete | DELETE | /items/1 |",
		"path first":    "| Create | /items | POST |\n| Read | /items/1 | GET |\n| Update | /items/1 | PUT |\n| Delete | /items/1 | DELETE |",
		"label last":    "- POST /items (create)\n- GET /items/1 (read)\n- PUT /items/1 (update)\n- DELETE /items/1 (delete)",
		"addresses":     "Create: POST http://127.0.0.1:4000/items/\nRead: GET <http://localhost:4000/items/%31>\nUpdate: PUT $RALPH_QA_URL/items/1\nDelete: DELETE [/items/1](http://localhost/items/1)",
		"placeholders":  "Create: POST /items\nRead: GET /items/:id\nUpdate: PUT /items/{id}\nDelete: DELETE /items/<id>",
		"curl":          "Create: curl -d a=b \"$RALPH_QA_URL/items\"\nRead: curl ${RALPH_QA_URL}/items/1\nUpdate: curl -XPUT \"$URL\"/items/1\nDelete: curl $URL/items/1 -X DELETE",
		"headings":      "## Create\nI sent POST /items.\n## Read\n- Request: GET /items/1\n### 3. Update\n```\nGET /edit\nPUT /items/1\n```\n**Delete**\nDELETE /items/1\n## Notes\nPOST /other",
		"sentences":     "I created one with POST /items.\nThen I read it: GET /items/1\nIt was updated by PUT /items/1\nI deleted it with DELETE /items/1",
		"advice around": "# QA of create, read, update and delete\n" + restReport + "\nIt would help to delete many with POST /purge.\nVerdict: PASS",
	} {
		if v := Check(report, exchanges(restSeen)); !v.Passed() {
			t.Errorf("%s: %q", name, v.Problems())
		}
	}
}

func TestVerdicts(t *testing.T) {
	seen := func(old, with string) string { return strings.Replace(restSeen, old, with, 1) }
	report := func(old, with string) string { return strings.Replace(restReport, old, with, 1) }
	broken := func(s ...string) Verdict { return Verdict{Broken: s} }
	unproven := func(s ...string) Verdict { return Verdict{Unproven: s} }
	const (
		sameForm = "Create: POST /\nRead: GET /\nUpdate: POST /\nDelete: POST /"
		alike    = "Create (POST /), Update (POST /) and Delete (POST /) must be distinct requests, differing in method, path or query"
		unread   = "Delete: DELETE /items/1 → 204 was not followed by a successful GET"
	)
	for name, c := range map[string]struct {
		report, seen string
		want         Verdict
	}{
		"the instructions' example": {Instructions, "POST /items 303, GET /items/7 200, PUT /items/7 200, POST /items/7/delete 302, GET /items 304", Verdict{}},
		"forms with _method":        {sameForm, "POST / 303, POST:PATCH / 303, POST:DELETE / 303, GET / 200", Verdict{}},
		"_method named as such":     {restReport, seen("PUT", "POST:PUT"), Verdict{}},
		"actions in the query": {
			"Create: POST /?do=add\nRead: GET /\nUpdate: POST /?id=1&do=set\nDelete: POST /?do=drop&id={id}",
			"POST /?do=add 302, POST /?do=set&id=1 302, POST /?do=drop&id=1&t=9 302, GET /?page=1 200", Verdict{},
		},
		"right at the second try": {restReport, "POST /items 422, " + restSeen, Verdict{}},
		"a refusal on purpose":    {restReport + "Delete: DELETE /items/9 is refused", restSeen + ", DELETE /items/9 404", Verdict{}},
		"found gone":              {restReport, seen("GET /items 200", "GET /items/1 404"), Verdict{}},

		"delete fails":           {restReport, seen("204", "500"), broken("Delete: the proxy saw it fail: DELETE /items/1 → 500")},
		"delete is missing":      {restReport, seen("204", "405"), broken("Delete: the proxy saw it fail: DELETE /items/1 → 405")},
		"delete is not answered": {restReport, seen("204", "0"), broken("Delete: the proxy saw it fail: DELETE /items/1 → no answer")},
		"the delete form fails":  {sameForm, "POST / 303, POST:PUT / 303, POST:DELETE / 500, GET / 200", broken("Delete: the proxy saw it fail: POST / → 500")},
		"one of two deletes fails": {
			restReport + "Delete: DELETE /users/1", restSeen + ", DELETE /users/1 500, DELETE /users/1 404",
			broken("Delete: the proxy saw it fail: DELETE /users/1 → 500"),
		},
		"the list fails afterwards": {restReport, seen("/items 200", "/items 500"), broken("Delete: the read after DELETE /items/1 → 204 failed: GET /items → 500")},

		"only page loads": {restReport, "GET /items/1 200", unproven(
			"Create: the proxy never saw POST /items", "Update: the proxy never saw PUT /items/1", "Delete: the proxy never saw DELETE /items/1")},
		"one write too many":   {restReport + "Create: POST /users", restSeen, unproven("Create: the proxy never saw POST /users")},
		"another query":        {report("PUT /items/1", "PUT /items/1?x=1"), restSeen, unproven("Update: the proxy never saw PUT /items/1?x=1")},
		"not named":            {report("PUT /items/1", "works"), restSeen, unproven(`Update: the report names no request; write a line "Update: METHOD /path"`)},
		"a GET for a write":    {report("DELETE /items/1", "GET /items"), restSeen, unproven("Delete: GET /items is not a write")},
		"OPTIONS for a write":  {report("PUT", "OPTIONS"), seen("PUT", "OPTIONS"), unproven("Update: OPTIONS /items/1 is not a write")},
		"a write for a read":   {report("GET /items/1", "POST /items"), restSeen, unproven("Read: POST /items is not a GET")},
		"not read back":        {restReport, seen(", GET /items 200", ""), unproven(unread)},
		"only an icon is read": {restReport, seen("/items 200", "/favicon.ico 200, GET /other 404"), unproven(unread)},
		"sent elsewhere":       {restReport, seen("201", "308"), unproven("Create: POST /items → 308 only leads elsewhere; make and name the request that it leads to")},
		"one request thrice":   {sameForm, "POST /?1 200, POST /?2 200, POST /?3 200, GET / 200", unproven(alike)},
		"one request in two spellings": {report("DELETE /items/1", "PUT /items/:id"), restSeen, unproven(
			"Create (POST /items), Update (PUT /items/1) and Delete (PUT /items/:id) must be distinct requests, differing in method, path or query")},
	} {
		if diff := cmp.Diff(c.want, Check(c.report, exchanges(c.seen))); diff != "" {
			t.Errorf("%s (-want +got)\n%s", name, diff)
		}
	}
	if v := Check("", nil); len(v.Unproven) != 4 || v.Broken != nil {
		t.Errorf("an empty report: %+v", v)
	}
}

func FuzzNothingPassesUnseen(f *testing.F) {
	f.Add(Instructions)
	f.Add("| Delete | [/a](/b) | -XPUT _/ / http://a")
	f.Fuzz(func(t *testing.T, report string) {
		if v := Check(report, exchanges("GET / 200")); len(v.Unproven) < 3 {
			t.Errorf("got %+v", v)
		}
	})
}
