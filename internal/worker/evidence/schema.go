package evidence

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
		var document []byte
		if info, statErr := os.Stat(file); statErr == nil && info.Size() > maxDocument {
			err = fmt.Errorf("it is larger than %d MiB", maxDocument>>20)
		} else if document, err = os.ReadFile(file); err == nil {
			err = check(document)
		}
		if err != nil {
			return fmt.Errorf("%s does not fit its schema: %w", strings.TrimPrefix(file, root+"/"), err)
		}
	}
	return nil
}
