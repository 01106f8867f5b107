package proof

import (
	"path"
	"slices"
	"strings"

	"github.com/ralphfactory/ralph-factory/internal/proof/source"
)

// When a project's layout or its module system changes, its checks must be told where the code is. They ask what they did before.

// importSyntax are the words of an import that name neither a module nor what is taken from it.
var importSyntax = slices.Concat(importWords, []string{"let", "var", "node", "js", "mjs", "cjs", "ts", "index"})

// importsAnew reports whether a test has changed only in how it imports the same names from the same modules.
func importsAnew(f *file) bool {
	if f.after.whole.Language != source.JavaScript {
		return false
	}
	oldImports, oldRest := splitImports(f.path, f.before.whole)
	imports, rest := splitImports(f.path, f.after.whole)
	return len(imports) > 0 && slices.Equal(oldImports, imports) && oldRest == rest
}

// splitImports returns the sorted words of each of a file's imports, and the essence of all else.
func splitImports(name string, f *source.File) (imports []string, rest string) {
	var others strings.Builder
	for line := range strings.Lines(f.Code) {
		if !importLine.MatchString(line) {
			others.WriteString(line)
			continue
		}
		words := slices.DeleteFunc(nonWord.Split(line, -1), func(word string) bool { return slices.Contains(importSyntax, word) })
		slices.Sort(words)
		imports = append(imports, strings.Join(words, " "))
	}
	slices.Sort(imports)
	return imports, strings.ReplaceAll(source.Essence(source.Read(name, others.String()).Tokens), `"use strict" `, "")
}

// onlyFollowsMove reports whether settings have changed only in naming the folders that the product has moved between.
func (c *change) onlyFollowsMove(before, after string) bool {
	var folders []string
	for _, f := range c.with(Product) {
		if next := c.successor(f); next != f && source.LanguageOf(f.path) != source.Plain {
			folders = slices.Concat(folders, strings.Split(path.Dir(f.name), "/"), strings.Split(path.Dir(next.name), "/"))
		}
	}
	rest := func(text string) []string {
		return slices.DeleteFunc(nonWord.Split(text, -1), func(word string) bool {
			return word == "" || strings.EqualFold(word, "pythonpath") || slices.Contains(folders, word)
		})
	}
	return len(folders) > 0 && strings.Count(before, "|") == strings.Count(after, "|") && slices.Equal(rest(before), rest(after))
}
