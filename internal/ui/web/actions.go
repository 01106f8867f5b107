package web

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"reflect"
	"slices"

	"github.com/ralphfactory/ralph-factory/internal/ui/action"
)

// maxBody leaves room for the longest note, were all of it escaped.
const maxBody = 512 << 10

// addAction gives a row of the table of actions its route, and a route for each switch that names one.
func (s *server) addAction(mux *http.ServeMux, row action.Action) {
	pattern := func(verb string) string { return fmt.Sprintf("POST /api/v1/%ss/{subject}/%s", row.On, verb) }
	mux.Handle(pattern(row.Name), s.act(row))
	for _, p := range row.Params {
		if p.Route != "" {
			mux.Handle(pattern(p.Route), s.act(row, p.Name))
		}
	}
}

// act returns a handler that carries out an action, with the named switches on.
func (s *server) act(row action.Action, switchedOn ...string) handler {
	return func(w http.ResponseWriter, r *http.Request) error {
		request := action.NewRequest("factory", r.PathValue("subject"))
		if err := readParams(http.MaxBytesReader(w, r.Body, maxBody), row.Params, request); err != nil {
			return refuse(http.StatusBadRequest, "the body must be JSON such as %s: %v", cmp.Or(row.SampleBody, "{}"), err)
		}
		for _, name := range switchedOn {
			request.Switches[name] = true
		}
		if row.On == action.Pipeline {
			if _, err := s.factory.Pipelines(r.Context(), request.Subjects...); err != nil {
				return notFound(err)
			}
		}
		result, err := row.Do(r.Context(), s.factory, request)
		if row.On == action.Pipeline && err != nil {
			return asConflict(err)
		} else if err != nil {
			return err
		}
		w.Header().Set("Content-Type", jsonText)
		_ = result.JSON(w) // The action stands, whether or not the client hears of it.
		return nil
	}
}

// asConflict is for an action on pipelines, which their state may not allow.
func asConflict(err error) error {
	if errors.Is(err, action.ErrConflict) {
		return refuse(http.StatusConflict, "%v", err)
	}
	return err
}

// readBody fills in a struct from a JSON object that has no other members. An empty body leaves it as it is.
func readBody(w http.ResponseWriter, r *http.Request, sample string, target any) error {
	decoder := json.NewDecoder(http.MaxBytesReader(w, r.Body, maxBody))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(target); err != nil && !errors.Is(err, io.EOF) {
		return refuse(http.StatusBadRequest, "the body must be JSON such as %s: %v", sample, err)
	}
	return nil
}

// readParams fills in request from a JSON object with a member for each
// parameter. An empty body will do for an action that needs no argument.
func readParams(body io.Reader, params []action.Param, request action.Request) error {
	params = slices.DeleteFunc(slices.Clone(params), func(p action.Param) bool { return p.Route != "" })

	// With a struct as its target, the decoder itself refuses unknown members and wrong types, by name.
	fields := make([]reflect.StructField, len(params))
	for i, p := range params {
		fields[i] = reflect.StructField{Name: fmt.Sprint("P", i), Type: reflect.TypeFor[string](), Tag: reflect.StructTag(fmt.Sprintf("json:%q", p.Name))}
		if p.Kind == action.Switch {
			fields[i].Type = reflect.TypeFor[bool]()
		}
	}
	values := reflect.New(reflect.StructOf(fields))
	decoder := json.NewDecoder(body)
	decoder.DisallowUnknownFields()
	err := decoder.Decode(values.Interface())
	if errors.Is(err, io.EOF) && !slices.ContainsFunc(params, func(p action.Param) bool { return p.Kind == action.Argument }) {
		return nil
	}
	for i, p := range params {
		if value := values.Elem().Field(i); p.Kind == action.Switch {
			request.Switches[p.Name] = value.Bool()
		} else {
			request.Texts[p.Name] = value.String()
		}
	}
	return err
}
