package files

import (
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
)

// maxEditBytes bounds a file that is edited, since all of it is read into memory.
const maxEditBytes = 16 << 20

// Write creates or replaces a file. An existing file keeps its mode.
func (t *Tree) Write(path, content string) error {
	p, err := t.locateWritable(path)
	if err != nil {
		return err
	}
	return p.write(content)
}

// Edit replaces the one occurrence of old in a file, or all of them, and returns
// the line of the first.
func (t *Tree) Edit(path, old, replacement string, all bool) (line int, err error) {
	p, err := t.locateWritable(path)
	if err != nil {
		return 0, err
	}
	content, err := p.read()
	if err != nil {
		return 0, err
	}
	// Models seldom write carriage returns.
	if !strings.Contains(old+replacement, "\r") && strings.Contains(content, "\r\n") && strings.Count(content, "\r\n") == strings.Count(content, "\n") {
		old, replacement = strings.ReplaceAll(old, "\n", "\r\n"), strings.ReplaceAll(replacement, "\n", "\r\n")
	}
	switch count := strings.Count(content, old); {
	case old == "":
		return 0, errors.New("the text to replace is empty")
	case count == 0:
		return 0, fmt.Errorf("%s does not hold that text; read it again, and mind the white space", path)
	case count > 1 && !all:
		return 0, fmt.Errorf("%s holds that text %d times; include more of what is around it, or set all", path, count)
	case len(content)+count*(len(replacement)-len(old)) > maxEditBytes:
		return 0, fmt.Errorf("%s would be larger than %d MiB", path, maxEditBytes>>20)
	}
	before, _, _ := strings.Cut(content, old)
	return strings.Count(before, "\n") + 1, p.write(strings.ReplaceAll(content, old, replacement))
}

func (p place) read() (string, error) {
	file, err := p.open(os.O_RDONLY)
	if err != nil {
		return "", err
	}
	defer file.Close()
	content, err := io.ReadAll(io.LimitReader(file, maxEditBytes+1))
	if len(content) > maxEditBytes {
		return "", fmt.Errorf("%s is larger than %d MiB, which is too large to edit", p.name, maxEditBytes>>20)
	}
	return string(content), err
}

func (p place) write(content string) error {
	file, err := p.open(os.O_WRONLY | os.O_CREATE | os.O_TRUNC)
	if err != nil {
		return err
	}
	_, err = file.WriteString(content)
	return errors.Join(err, file.Close())
}
