package product

import (
	"encoding/json"
	"fmt"
	"os"
	"strings"

	"github.com/ralphfactory/ralph-factory/internal/text/shape"
)

const maxDocument = 16 << 20

// Conforms checks each file of a path against a JSON Schema.
func Conforms(root string, path Path, schema json.RawMessage) error {
	check, err := shape.Compile(schema)
	if err != nil {
		return err
	}
	for file := range Files(root, []Path{path}) {
		document, err := readDocument(file)
		if err == nil {
			err = check(document)
		}
		if err != nil {
			return fmt.Errorf("%s does not fit its schema: %w", strings.TrimPrefix(file, root+"/"), err)
		}
	}
	return nil
}

func readDocument(file string) ([]byte, error) {
	if info, err := os.Stat(file); err == nil && info.Size() > maxDocument {
		return nil, fmt.Errorf("it is larger than %d MiB", maxDocument>>20)
	}
	return os.ReadFile(file)
}
