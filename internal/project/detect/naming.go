package detect

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// survey lists a project's own files from the top down, up to a fair sample.
func survey(root string) (files []string) {
	const enough = 20_000
	others := []string{"node_modules", "vendor", "venv", "target", "build", "dist", "testdata", "__pycache__", "site-packages", "_build", "obj", "Pods"}
	for queue := []string{"."}; len(queue) > 0 && len(files)+len(queue) < enough; queue = queue[1:] {
		entries, _ := os.ReadDir(filepath.Join(root, queue[0]))
		for _, entry := range entries {
			if name := filepath.Join(queue[0], entry.Name()); !entry.IsDir() {
				files = append(files, name)
			} else if !strings.HasPrefix(entry.Name(), ".") && !slices.Contains(others, entry.Name()) {
				queue = append(queue, name)
			}
		}
	}
	return files
}

var (
	// imposed are the parts of a name that tools ask for, whatever the convention.
	imposed = regexp.MustCompile(`\..*|^test_|_(?:test|spec)\..*`)
	styles  = map[string]*regexp.Regexp{
		"snake_case": regexp.MustCompile(`^[a-z\d]+(?:_[a-z\d]+)+$`),
		"kebab-case": regexp.MustCompile(`^[a-z\d]+(?:-[a-z\d]+)+$`),
		"camelCase":  regexp.MustCompile(`^[a-z][a-z\d]*[A-Z][a-zA-Z\d]*$`),
		"PascalCase": regexp.MustCompile(`^[A-Z][A-Z\d]*[a-z][a-zA-Z\d]*$`),
	}
	oneWord = regexp.MustCompile(`^[a-z][a-z\d]*$`)
)

// naming returns the style of two thirds of the names that show one. A single
// word in lower case fits most styles, so it counts only where nearly all of
// many names are such.
func naming(files []string) string {
	const many = 10
	votes, total, plain := map[string]int{}, 0, 0
	for _, file := range files {
		stem := imposed.ReplaceAllString(filepath.Base(file), "")
		if oneWord.MatchString(stem) {
			plain++
		}
		for style, pattern := range styles {
			if pattern.MatchString(stem) {
				votes[style]++
				total++
			}
		}
	}
	if plain >= many*(total+1) {
		return "lowercase"
	}
	for style, n := range votes {
		if 3*n >= 2*total {
			return style
		}
	}
	return ""
}
