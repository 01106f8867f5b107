package web

import (
	"encoding/json"
	"net/http"

	"github.com/ralphfactory/ralph-factory/beads"
	"github.com/ralphfactory/ralph-factory/factory"
	"github.com/ralphfactory/ralph-factory/internal/ui/jsonview"
)

// maxBody leaves room for the longest note, were all of it escaped.
const maxBody = 512 << 10

func (s *server) answer(w http.ResponseWriter, r *http.Request) error {
	answer, err := readAnswer(w, r)
	if err != nil {
		return err
	}
	receipt, err := s.factory.Answer(r.Context(), answer)
	if err != nil {
		return err
	}
	w.Header().Set("Content-Type", jsonText)
	_ = jsonview.Receipt(w, receipt) // The answer stands, whether or not the client hears of it.
	return nil
}

func (s *server) answerAlike(w http.ResponseWriter, r *http.Request) error {
	answer, err := readAnswer(w, r)
	if err != nil {
		return err
	}
	outcomes, err := s.factory.AnswerAlike(r.Context(), answer)
	if err != nil {
		return err
	}
	w.Header().Set("Content-Type", jsonText)
	_ = jsonview.Outcomes(w, outcomes) // So do these.
	return nil
}

func readAnswer(w http.ResponseWriter, r *http.Request) (factory.Answer, error) {
	var body struct {
		Action beads.Action `json:"action"`
		Note   string       `json:"note"`
		Agent  string       `json:"agent"`
		Reload bool         `json:"reload"`
		Lesson bool         `json:"lesson"`
	}
	decoder := json.NewDecoder(http.MaxBytesReader(w, r.Body, maxBody))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(&body); err != nil {
		return factory.Answer{}, refuse(http.StatusBadRequest, `the body must be JSON such as {"action": "retry"}: %v`, err)
	}
	return factory.Answer{Ask: r.PathValue("ask"), Action: body.Action, Note: body.Note, Agent: body.Agent, Reload: body.Reload, Lesson: body.Lesson}, nil
}
