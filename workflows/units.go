package workflows

import (
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"gopkg.in/yaml.v3"
)

const maxUnits = 256

// Unit is one of the parts that a step fans out into.
type Unit struct {
	ID          string `json:"id"`
	Description string `json:"description,omitempty"`
	// AllowedDirectories are clean paths within the workspace. No other unit's overlap them.
	AllowedDirectories []string `json:"allowed_directories"`
}

// FansOut reports whether the step's work is done by units.
func (s Step) FansOut() bool { return len(s.Units) > 0 || s.UnitsFrom != "" }

// LoadUnits reads a JSON or YAML file that contains a list of units, by itself or
// under the key "units". The error, if any, is an [Errors].
func LoadUnits(file string) ([]Unit, error) {
	var units []Unit
	d := &decoder{file: file}
	if root := d.parse(); root != nil {
		if isMap(root) {
			entries := d.entries(root, "the file")
			if i := slices.IndexFunc(entries, func(e entry) bool { return e.key.Value == "units" }); i >= 0 {
				root = entries[i].value
			}
		}
		units = d.units(root, true)
	}
	if len(d.problems) > 0 {
		return nil, d.problems.inOrder()
	}
	return units, nil
}

func (d *decoder) fanOut(n *yaml.Node, s *draft) {
	if isMap(n) && !slices.ContainsFunc(d.entries(n, "units"), func(e entry) bool { return e.key.Value == "id" }) {
		d.record(n, []string{"from"}, schema{name: "units", keys: keys{"from": func(n *yaml.Node) { s.UnitsFrom = d.templated(n, "from", s) }}})
		return
	}
	s.Units = d.units(n, false)
}

// unitID admits what can name a folder and a branch.
var unitID = regexp.MustCompile(`^[\pL\pN_][\pL\pN_.-]*$`)

// units lets a planner's file say more about a unit than the factory needs.
func (d *decoder) units(n *yaml.Node, planned bool) (units []Unit) {
	items := d.items(n)
	if len(items) == 0 || len(items) > maxUnits {
		d.fail(n, "there must be 1 to %d units, not %d", maxUnits, len(items))
		return nil
	}
	for _, item := range items {
		var u Unit
		d.record(item, []string{"id", "allowed_directories"}, schema{name: "a unit", open: planned, keys: keys{
			"id":                  func(n *yaml.Node) { u.ID = d.unitID(n, units) },
			"description":         func(n *yaml.Node) { u.Description, _ = d.scalar(n, "description") },
			"allowed_directories": func(n *yaml.Node) { u.AllowedDirectories = d.directories(n, units) },
		}})
		units = append(units, u)
	}
	return units
}

func (d *decoder) unitID(n *yaml.Node, others []Unit) string {
	id := d.name(n, "a unit's id")
	if id != "" && !unitID.MatchString(id) {
		d.fail(n, "the unit's id %q must be made of letters, digits, -, _ and dots", id)
	} else if id != "" && slices.ContainsFunc(others, func(u Unit) bool { return u.ID == id }) {
		d.fail(n, "duplicate unit id %q", id)
	}
	return id
}

func (d *decoder) directories(n *yaml.Node, others []Unit) (dirs []string) {
	for _, word := range d.words(n, "allowed_directories") {
		dir := path.Clean(strings.TrimSuffix(word.value, "/**"))
		if first, _, _ := strings.Cut(dir, "/"); !filepath.IsLocal(dir) || first == ".git" {
			d.fail(word.node, "the directory %q leaves the workspace", word.value)
		} else if strings.ContainsAny(dir, "*?") {
			d.fail(word.node, "%q must be a directory, not a glob", word.value)
		}
		for _, other := range others {
			if i := slices.IndexFunc(other.AllowedDirectories, func(theirs string) bool { return overlap(dir, theirs) }); i >= 0 {
				d.fail(word.node, "the directory %q overlaps %q of the unit %s", word.value, other.AllowedDirectories[i], other.ID)
			}
		}
		dirs = append(dirs, dir)
	}
	if len(dirs) == 0 {
		d.fail(n, "allowed_directories is empty")
	}
	return dirs
}

func overlap(a, b string) bool {
	return a == "." || b == "." || strings.HasPrefix(a+"/", b+"/") || strings.HasPrefix(b+"/", a+"/")
}
