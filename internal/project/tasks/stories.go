package tasks

import (
	"regexp"

	"github.com/tailscale/hujson"

	"github.com/ralphfactory/ralph-factory/internal/text"
)

const storiesKey = "userStories"

// jsonStart is how an object or a list of them begins, after any comments.
var jsonStart = regexp.MustCompile(`^(?:\s|//.*|/\*(?s:.*?)\*/)*(?:\{\s*(?:["}/]|$)|\[\s*(?:\{|\]\s*$|$))`)

// isStories claims all JSON, so that JSON of an unknown shape gets advice about prd.json.
func isStories(d *document) bool { return d.extension() == ".json" || jsonStart.Match(d.text) }

// stories reads a prd.json.
func (r *reader) stories(d *document) {
	root, err := parseJSON(d, 0, len(d.text))
	if err != nil {
		r.problems = append(r.problems, err)
		return
	}
	top, _ := object{r: r, d: d}.child(root)
	stories := top.get(storiesKey)
	if stories == nil {
		for _, m := range top.members {
			if m.Value.Value.Kind() == '[' {
				top.fail(&m.Name, "no %q found; is %q meant to be that?", storiesKey, literal(&m.Name))
				return
			}
		}
		top.fail(root, "no task found; expected an object with a list %q", storiesKey)
		return
	}
	list, ok := stories.Value.(*hujson.Array)
	if !ok || len(list.Elements) == 0 {
		top.fail(stories, "no task found; %q must be a list of at least one story", storiesKey)
		return
	}
	for i := range list.Elements {
		if story, ok := top.child(&list.Elements[i]); ok {
			story.story()
		} else {
			top.fail(story.value, `a story must be an object with "id" and "title"`)
		}
	}
}

func (o object) story() {
	e := o.task()
	if v := o.get("dependsOn"); v != nil {
		e.Depends, e.dependsLine = o.list("dependsOn", splitIDs), o.d.line(o.offset(v))
	} else {
		o.refuseMisspelt("dependsOn")
	}
	e.finish, e.openMark = o.set("passes", "true"), "false"
	switch passes := o.word("passes"); fold(passes) {
	case "true":
		e.Status = Done
	case "false":
	case "":
		o.refuseMisspelt("passes")
	default:
		o.fail(o.get("passes"), `unknown status %q; "passes" must be true or false`, passes)
	}
}

// refuseMisspelt notes a key that is one slip away from name. Other unknown
// keys are the user's own.
func (o object) refuseMisspelt(name string) {
	for i, written := range o.names() {
		hint := text.Suggest(written, []string{name})
		if hint != "" && keyOf(written) != keyOf(name) && len(written) > 2 && fold(written[:2]) == name[:2] {
			o.fail(&o.members[i].Name, "unknown key %q%s", written, hint)
		}
	}
}
