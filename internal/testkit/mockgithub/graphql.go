package mockgithub

import (
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/vektah/gqlparser/v2"
	"github.com/vektah/gqlparser/v2/ast"
	"github.com/vektah/gqlparser/v2/validator"
)

// object is a GraphQL object, by field. A field may be a resolver, and a connection is a list of objects.
type object map[string]any

// resolver works out a field from its arguments. It returns an error to refuse the request.
type resolver func(arguments object) any

// get returns a field that takes no argument.
func (o object) get(field string) any {
	if resolve, ok := o[field].(resolver); ok {
		return resolve(nil)
	}
	return o[field]
}

func (o object) text(field string) string {
	s, _ := o.get(field).(string)
	return s
}

func (o object) list(field string) []object {
	all, _ := o.get(field).([]object)
	return all
}

func (o object) add(field string, element object) { o[field] = append(o.list(field), element) }

func (s *Server) graphql(w http.ResponseWriter, r *http.Request) {
	var request struct {
		Query     string
		Variables map[string]any
	}
	if err := json.NewDecoder(r.Body).Decode(&request); err != nil {
		s.invalid(w, "", err)
		return
	}
	document, problems := gqlparser.LoadQueryWithRules(s.schema, request.Query, nil)
	if problems != nil {
		s.invalid(w, request.Query, problems)
		return
	}
	operation, root := document.Operations[0], s.queries()
	variables, err := validator.VariableValues(s.schema, operation, request.Variables)
	if err != nil {
		s.invalid(w, request.Query, err)
		return
	}
	if operation.Operation == ast.Mutation {
		root = s.mutators()
	}
	e := &execution{server: s, variables: variables}
	answer := object{"data": e.selection(root, operation.SelectionSet, object{})}
	if len(e.errors) > 0 {
		answer["errors"] = e.errors
	}
	reply(w, http.StatusOK, answer)
}

func (s *Server) invalid(w http.ResponseWriter, query string, err error) {
	s.t.Errorf("GitHub's schema refuses this: %v\n%s", err, query)
	reply(w, http.StatusOK, object{"errors": []object{{"message": err.Error()}}})
}

// execution answers one request, with the fields that it has asked for and no others.
type execution struct {
	server    *Server
	variables map[string]any
	errors    []object
}

func (e *execution) selection(o object, set ast.SelectionSet, into object) object {
	within := func(condition string, inner ast.SelectionSet) {
		schema := e.server.schema
		if condition == "" || slices.Contains(schema.GetPossibleTypes(schema.Types[condition]), schema.Types[o.text("__typename")]) {
			e.selection(o, inner, into)
		}
	}
	for _, selected := range set {
		switch s := selected.(type) {
		case *ast.Field:
			into[s.Alias] = e.field(o, s)
		case *ast.InlineFragment:
			within(s.TypeCondition, s.SelectionSet)
		case *ast.FragmentSpread:
			within(s.Definition.TypeCondition, s.Definition.SelectionSet)
		}
	}
	return into
}

func (e *execution) field(o object, f *ast.Field) any {
	value, arguments := o[f.Name], object(f.ArgumentMap(e.variables))
	if resolve, ok := value.(resolver); ok {
		value = resolve(arguments)
	}
	if all, ok := value.([]object); (ok || value == nil) && strings.HasSuffix(f.Definition.Type.Name(), "Connection") {
		value = e.page(f.Name, all, arguments)
	}
	switch value := value.(type) {
	case error:
		e.errors = append(e.errors, object{"message": value.Error()})
		return nil
	case object:
		if value == nil {
			return nil
		}
		return e.selection(value, f.SelectionSet, object{})
	case []object:
		all := []object{}
		for _, element := range value {
			all = append(all, e.selection(element, f.SelectionSet, object{}))
		}
		return all
	default:
		return value
	}
}

// page cuts a connection. A cursor is the index of the next node.
func (e *execution) page(name string, all []object, arguments object) object {
	if first := number(arguments["first"]); first < 1 || first > 100 {
		e.server.t.Errorf("GitHub wants a first of 1 to 100 for %s, not %v", name, arguments["first"])
	}
	from := number(arguments["after"])
	to := min(len(all), from+pageSize)
	return object{"totalCount": len(all), "nodes": all[from:to], "pageInfo": object{"hasNextPage": to < len(all), "endCursor": strconv.Itoa(to)}}
}

// number reads an integer in any of the forms that an argument has, or gives 0.
func number(value any) int {
	n, _ := strconv.Atoi(fmt.Sprint(value))
	return n
}

// has reports whether an argument that is a word, or a list of them, has that word. One that is not given has any.
func has(argument any, word string) bool {
	words, isList := argument.([]any)
	return argument == nil || isList && slices.Contains(words, any(word)) || !isList && argument == any(word)
}
