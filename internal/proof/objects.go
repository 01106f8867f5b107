package proof

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/ralphfactory/ralph-factory/internal/git"
)

// maxText is the size beyond which a file is swapped whole, and not read.
const maxText = 1 << 20

// objects reads and writes a repository's objects. It touches no ref, index or work tree.
type objects struct {
	git git.Git
	// sizes and texts hold what is known of blobs, by id. The text of a binary one is "".
	sizes map[string]int
	texts map[string]string
}

func newObjects(g git.Git) objects {
	g.Index = filepath.Join(string(filepath.Separator), "nonexistent", "index") // Git would read a large one for nothing.
	return objects{g, map[string]int{}, map[string]string{}}
}

// catFile runs git cat-file on entries.
func (o objects) catFile(ctx context.Context, option string, entries []entry) (string, error) {
	if len(entries) == 0 {
		return "", nil
	}
	var ids strings.Builder
	for _, e := range entries {
		ids.WriteString(e.id + "\n")
	}
	g := o.git
	g.Stdin = ids.String()
	return g.Output(ctx, "cat-file", option)
}

// measure returns those of some entries that are regular files and small enough to be read, and notes their sizes.
func (o objects) measure(ctx context.Context, entries []entry) ([]entry, error) {
	entries = slices.DeleteFunc(slices.Clone(entries), func(e entry) bool { return !strings.HasPrefix(e.mode, "100") })
	unknown := slices.DeleteFunc(slices.Clone(entries), func(e entry) bool { return o.sizes[e.id] > 0 })
	listed, err := o.catFile(ctx, "--batch-check=%(objectname) %(objectsize)", unknown)
	for line := range strings.Lines(listed) {
		id, size, _ := strings.Cut(strings.TrimSpace(line), " ")
		o.sizes[id], _ = strconv.Atoi(size) // One that is missing is an error when it is loaded.
	}
	return slices.DeleteFunc(entries, func(e entry) bool { return o.sizes[e.id] > maxText }), err
}

// load makes the entries' texts available to [objects.text].
func (o objects) load(ctx context.Context, entries ...entry) error {
	entries, err := o.measure(ctx, slices.DeleteFunc(slices.Clone(entries), func(e entry) bool {
		_, loaded := o.texts[e.id]
		return loaded
	}))
	if err != nil {
		return err
	}
	rest, err := o.catFile(ctx, "--batch", entries)
	if err != nil {
		return err
	}
	for _, e := range entries {
		header, body, _ := strings.Cut(strings.TrimPrefix(rest, "\n"), "\n")
		size := o.sizes[e.id]
		if !strings.HasPrefix(header, e.id+" blob") || len(body) < size {
			return fmt.Errorf("git cannot read the object %s", e.id)
		}
		o.texts[e.id], rest = body[:size], body[size:]
		if strings.ContainsRune(o.texts[e.id], 0) {
			o.texts[e.id] = ""
		}
	}
	return nil
}

// text returns "" for a file that is not there, not loaded or not text.
func (o objects) text(e entry) string { return o.texts[e.id] }

// edit is what a variant of a tree has in place of a file: an entry, or else with text, a new content.
type edit struct {
	entry
	text *string
}

// rewritten returns an edit that gives a file another text.
func rewritten(e entry, text string) edit { return edit{e, &text} }

// vary returns the id of a tree with edits made to it.
func (o objects) vary(ctx context.Context, base tree, edits map[string]edit) (string, error) {
	if len(edits) == 0 {
		return base.id, nil
	}
	var removals, additions []string
	for file, e := range edits {
		if e.text != nil {
			g := o.git
			g.Stdin = *e.text
			id, err := g.Output(ctx, "hash-object", "-w", "--no-filters", "--stdin")
			if err != nil {
				return "", err
			}
			e.id = id
		}
		if e.exists() {
			additions = append(additions, e.mode+" "+e.id+"\t"+file)
		} else {
			removals = append(removals, "0 "+strings.Repeat("0", len(base.id))+"\t"+file)
		}
	}
	return writeTree(ctx, o.git, base.id, append(removals, additions...), "--replace", "-z", "--index-info")
}

// writeTree returns the id of a tree that is another with some rows given to git update-index.
func writeTree(ctx context.Context, g git.Git, base string, rows []string, options ...string) (string, error) {
	dir, err := os.MkdirTemp("", "ralph-index-")
	if err != nil {
		return "", err
	}
	defer os.RemoveAll(dir) //nolint:errcheck // It holds one temporary file.
	g.Index = filepath.Join(dir, "index")
	if err := g.Run(ctx, "read-tree", base); err != nil {
		return "", err
	}
	if err := g.With(rows).Run(ctx, append([]string{"update-index"}, options...)...); err != nil {
		return "", err
	}
	return g.Output(ctx, "write-tree")
}

// moves returns the new paths of the files that git takes to have moved between two trees, by their old ones.
func (o objects) moves(ctx context.Context, before, after tree) (map[string]string, error) {
	fields, err := o.git.Paths(ctx, "diff-tree", "-r", "-z", "-M", "--name-status", "--diff-filter=R", before.id, after.id)
	moves := map[string]string{}
	for row := range slices.Chunk(fields, 3) {
		moves[row[1]] = row[2]
	}
	return moves, err
}

// mentioning returns the files of a tree that hold a text as a whole word.
func (o objects) mentioning(ctx context.Context, t tree, word string) ([]string, error) {
	return o.grep(ctx, t, "-wF", "-e", word)
}

// containing is mentioning for a text that may begin or end within a word.
func (o objects) containing(ctx context.Context, t tree, text string) ([]string, error) {
	if serial.MatchString(text) {
		return o.grep(ctx, t, "-E", "-e", strings.Join(strings.Split(text, ""), "[ -]?"))
	}
	return o.grep(ctx, t, "-F", "-e", text)
}

func (o objects) grep(ctx context.Context, t tree, pattern ...string) ([]string, error) {
	out, err := o.git.Lookup(ctx, slices.Concat([]string{"grep", "-lzI", "--full-name"}, pattern, []string{t.id, "--", ":/"})...)
	files := git.SplitPaths(out)
	for i, file := range files {
		files[i] = strings.TrimPrefix(file, t.id+":")
	}
	return files, err
}
