package main

import (
	"encoding/json"
	"fmt"
	"os"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/ralphfactory/ralph-factory/internal/testkit/mockmodel"
)

// startModel returns the scripts' command that starts a mock model.
func startModel(t *testing.T) func(*testscript.TestScript, bool, []string) {
	return func(ts *testscript.TestScript, _ bool, args []string) {
		var turns []mockmodel.Turn
		ts.Check(json.Unmarshal([]byte(ts.ReadFile(args[0])), &turns))
		prefix := ts.MkAbs("request-")
		server := mockmodel.StartFunc(t, func(r mockmodel.Request) mockmodel.Turn {
			if err := os.WriteFile(fmt.Sprint(prefix, r.N), []byte(r.Body), 0o600); err != nil {
				t.Error(err)
			}
			return turns[min(r.N, len(turns))-1]
		})
		ts.Setenv("MODEL", server.URL)
	}
}
