package codeindex

import (
	"bytes"
	"path"
	"regexp"
	"slices"
	"strings"
)

// language returns the exported names in a source file, in any order.
type language func(source []byte) []string

// languageOf returns nil for a file that is not known to be code.
func languageOf(name string) language {
	switch path.Ext(name) {
	case ".go":
		return goNames
	case ".ts", ".tsx", ".mts", ".cts", ".js", ".jsx", ".mjs", ".cjs", ".vue", ".svelte":
		return scriptNames
	case ".py", ".pyi":
		return pythonNames
	case ".rs":
		return rustNames
	case ".java", ".cs":
		return func(source []byte) []string { return captures(publicType, strip(javaNoise, source)) }
	case ".rb":
		return func(source []byte) []string { return captures(rubyType, source) }
	case ".c", ".h", ".cc", ".cpp", ".hpp", ".kt", ".swift", ".php", ".scala", ".ex", ".dart", ".zig", ".sh", ".sql":
		return func([]byte) []string { return nil } // They still rank as code.
	}
	return nil
}

// Other languages than Go are read by pattern, once their comments and strings
// (the noise) are out of the way.
const (
	ident        = `[\pL_$][\pL\pN_$]*`
	slashComment = `//.*|/\*(?s:.*?)\*/`
	quoted       = `"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'`
)

var (
	identifier = regexp.MustCompile(ident)

	scriptNoise = regexp.MustCompile(slashComment + `|` + quoted + "|`(?s:\\\\.|[^`\\\\])*`" +
		`|[=(,:] */(?:\\.|[^/*\\\n])(?:\\.|[^/\\\n])*/`) // A regular expression, which may contain a quote.
	scriptExport = regexp.MustCompile(`(?m)(?:^|;)[ \t]*(?:export\s+(?:` +
		`(?:(?:default|declare|abstract|async)\s+)*(?:function[\s*]+|(?:class|interface|type|const\s+enum|enum|namespace|const|let|var)\s+)(` + ident + `)` +
		`|\*\s*as\s+(` + ident + `)|(default)\b)` +
		`|(?:module\.)?exports\.(` + ident + `)\s*=|module\.exports\s*=\s*(?:(?:async|function|class|new)\s+)*(` + ident + `))`)
	scriptExportList = regexp.MustCompile(`(?m)(?:^|;)[ \t]*export\s*(?:type|const|let|var)?\s*[{\[]([^}\]]*)`)
	commonJSObject   = regexp.MustCompile(`(?m)^[ \t]*module\.exports\s*=\s*\{`)

	pythonNoise = regexp.MustCompile(`#.*|"""(?s:.*?)"""|'''(?s:.*?)'''|` + quoted)
	pythonAll   = regexp.MustCompile(`(?m)^__all__\s*(?::[^=\n]+|\+)?=\s*[\[(]((?:#.*|[^\])])*)`)
	pythonName  = regexp.MustCompile(`(?m)^(?:(?:async\s+)?(?:def|class|type)\s+(\pL[\pL\pN_]*)|([A-Z]\w*)\s*(?::[^=\n]+)?=[^=])`)
	stringName  = regexp.MustCompile(`#.*|["'](` + ident + `)["']`)

	rustNoise = regexp.MustCompile(slashComment + `|r##"(?s:.*?)"##|r#"(?s:.*?)"#|\br"[^"]*"|"(?s:\\.|[^"\\])*"|'(?:\\.|[^'\\])'`)
	rustName  = regexp.MustCompile(`(?m)^[ \t]*(?:#\[.*\]\s*)?pub\s+(?:(?:const|async|unsafe|extern)\s+)*` +
		`(?:fn|struct|enum|union|trait|type|const|static(?:\s+mut)?|mod)\s+(?:r#)?(` + ident + `)` +
		`|#\[macro_export\]\s*macro_rules!\s*(` + ident + `)`)
	rustUse = regexp.MustCompile(`(?m)^[ \t]*pub\s+use\s+([^;]*)`)

	javaNoise  = regexp.MustCompile(slashComment + `|"""(?s:.*?)"""|` + quoted)
	publicType = regexp.MustCompile(`\bpublic\s+(?:[a-z-]+\s+)*(?:class|@?interface|enum|record|struct)\s+(` + ident + `)`)
	rubyType   = regexp.MustCompile(`(?m)^[ \t]*(?:class|module)\s+([A-Z][\w:]*)`)
)

// strip replaces each match of noise with a space.
func strip(noise *regexp.Regexp, source []byte) []byte {
	return noise.ReplaceAllLiteral(source, []byte(" "))
}

// captures returns what each match has in its groups, of which one is to match.
func captures(pattern *regexp.Regexp, source []byte) (found []string) {
	for _, match := range pattern.FindAllSubmatch(source, -1) {
		found = append(found, string(bytes.Join(match[1:], nil)))
	}
	return found
}

// lastNames returns b and d for the list "a as b, c::d".
func lastNames(lists []string) (names []string) {
	for item := range strings.SplitSeq(strings.Join(lists, ","), ",") {
		item, _, _ = strings.Cut(item, "=") // A default value.
		if words := identifier.FindAllString(item, -1); words != nil && !strings.Contains(item, "*") {
			names = append(names, words[len(words)-1])
		}
	}
	return names
}

func scriptNames(source []byte) []string {
	source = strip(scriptNoise, source)
	names := slices.Concat(captures(scriptExport, source), lastNames(captures(scriptExportList, source)))
	if at := commonJSObject.FindIndex(source); at != nil {
		names = append(names, objectKeys(source[at[1]:])...)
	}
	return slices.DeleteFunc(names, func(name string) bool {
		return slices.Contains([]string{"extends", "function", "class", "async", "require"}, name) // What is exported has no name.
	})
}

// objectKeys returns the keys of the object literal whose inside starts source.
func objectKeys(source []byte) []string {
	var (
		keys   []byte
		depth  int
		inside = true // Of a key, and not of its value.
	)
	for _, c := range source {
		switch c {
		case '{', '(', '[':
			depth, inside = depth+1, false
		case '}', ')', ']':
			depth--
		case ':', '.':
			inside = false
		case ',':
			inside = depth == 0
		}
		if depth < 0 {
			break
		}
		if inside {
			keys = append(keys, c)
		}
	}
	return lastNames([]string{string(keys)})
}

func pythonNames(source []byte) []string {
	if listed := captures(pythonAll, source); listed != nil {
		if names := captures(stringName, []byte(strings.Join(listed, "\n"))); names != nil {
			return names
		}
	}
	return captures(pythonName, strip(pythonNoise, source))
}

func rustNames(source []byte) []string {
	source = strip(rustNoise, source)
	used := slices.DeleteFunc(lastNames(captures(rustUse, source)), func(name string) bool { return name == "self" || name == "_" })
	return append(captures(rustName, source), used...)
}
