package cli

import (
	"flag"
	"fmt"
	"go/types"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"golang.org/x/tools/go/packages"

	"github.com/ralphfactory/ralph-factory/internal/testkit"
)

var updateAPI = flag.Bool("update-api", false, "rewrite the listings in api/")

// checkListing compares lines with a committed listing of what later releases must keep.
func checkListing(t *testing.T, name string, lines []string) {
	t.Helper()
	slices.Sort(lines)
	path := "../../../api/" + name
	if *updateAPI {
		if err := os.WriteFile(path, []byte(strings.Join(lines, "\n")+"\n"), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	listed := strings.Split(strings.TrimSpace(testkit.Read(path)), "\n")
	for _, line := range listed {
		if !slices.Contains(lines, line) {
			t.Error("removed or changed, which breaks users:", line)
		}
	}
	for _, line := range lines {
		if !slices.Contains(listed, line) {
			t.Error("new; to promise it for good, run go test ./internal/ui/cli -run Listed -update-api:", line)
		}
	}
}

func TestCommandsAreAsListed(t *testing.T) {
	var (
		lines []string
		list  func(*cobra.Command)
	)
	list = func(cmd *cobra.Command) {
		lines = append(lines, cmd.CommandPath()+strings.TrimPrefix(cmd.Use, cmd.Name()))
		for _, alias := range cmd.Aliases {
			lines = append(lines, cmd.CommandPath()+" is also "+alias)
		}
		cmd.LocalFlags().VisitAll(func(f *pflag.Flag) {
			lines = append(lines, fmt.Sprintf("%s --%s %s, default %q", cmd.CommandPath(), f.Name, f.Value.Type(), f.DefValue))
			if f.Shorthand != "" {
				lines = append(lines, fmt.Sprintf("%s --%s is also -%s", cmd.CommandPath(), f.Name, f.Shorthand))
			}
		})
		for _, sub := range cmd.Commands() {
			list(sub)
		}
	}
	list(newRoot(&app{}))
	checkListing(t, "commands.txt", lines)
}

const module = "github.com/ralphfactory/ralph-factory/"

func TestGoAPIIsAsListed(t *testing.T) {
	all, err := packages.Load(&packages.Config{Mode: packages.NeedName}, module+"...")
	if err != nil {
		t.Fatal(err)
	}
	var public []string
	for _, p := range all {
		if p.Name != "main" && !strings.Contains(p.PkgPath+"/", "/internal/") {
			public = append(public, p.PkgPath)
		}
	}
	loaded, err := packages.Load(&packages.Config{Mode: packages.NeedName | packages.NeedTypes}, public...)
	if err != nil || packages.PrintErrors(loaded) > 0 {
		t.Fatal("the packages cannot be loaded:", err)
	}
	var lines []string
	for _, p := range loaded {
		for _, name := range p.Types.Scope().Names() {
			if object := p.Types.Scope().Lookup(name); object.Exported() {
				for _, fact := range facts(object) {
					lines = append(lines, strings.TrimPrefix(p.PkgPath, module)+"."+name+fact)
				}
			}
		}
	}
	checkListing(t, "go.txt", lines)
}

// facts returns what a user of an object may rely on, each to follow its name.
func facts(object types.Object) []string {
	switch object := object.(type) {
	case *types.Const:
		return []string{" const " + typeName(object.Type()) + " = " + object.Val().ExactString()}
	case *types.Var:
		return []string{" var " + typeName(object.Type())}
	case *types.Func:
		return []string{" " + typeName(object.Type())}
	}
	var all []string
	switch under := object.Type().Underlying().(type) {
	case *types.Struct:
		all = append(all, " struct")
		for i := range under.NumFields() {
			if field := under.Field(i); field.Exported() {
				all = append(all, strings.TrimSuffix("."+field.Name()+" field "+typeName(field.Type())+" "+under.Tag(i), " "))
			}
		}
	case *types.Interface: // One more method breaks those who implement it.
		all = append(all, fmt.Sprintf(" interface of %d", under.NumMethods()))
	default:
		all = append(all, " type "+typeName(under))
	}
	onValue := types.NewMethodSet(object.Type())
	for method := range onValue.Methods() {
		if method.Obj().Exported() {
			all = append(all, "."+method.Obj().Name()+" method "+typeName(method.Type()))
		}
	}
	for method := range types.NewMethodSet(types.NewPointer(object.Type())).Methods() {
		if m := method.Obj(); m.Exported() && onValue.Lookup(m.Pkg(), m.Name()) == nil {
			all = append(all, "."+m.Name()+" pointer method "+typeName(method.Type()))
		}
	}
	return all
}

// typeName leaves out the names of a function's parameters, which are no promise.
func typeName(t types.Type) string {
	if s, ok := t.(*types.Signature); ok && s.TypeParams() == nil {
		t = types.NewSignatureType(nil, nil, nil, unnamed(s.Params()), unnamed(s.Results()), s.Variadic())
	}
	return types.TypeString(t, (*types.Package).Name)
}

func unnamed(tuple *types.Tuple) *types.Tuple {
	var vars []*types.Var
	for v := range tuple.Variables() {
		vars = append(vars, types.NewParam(0, nil, "", v.Type()))
	}
	return types.NewTuple(vars...)
}
