package main

import (
	"context"
	"fmt"
	"io"
	"log"
	"net/http"
	"os"
	"strconv"
	"strings"
	"sync"
)

// serveNotes is the program "notes": a web application on $PORT. Its delete is
// broken unless the file that its argument names says "mended".
func serveNotes() {
	source, _ := os.ReadFile(os.Args[1])
	var (
		mu    sync.Mutex
		notes = map[string]string{}
		made  int
	)
	handle := func(pattern string, answer func(id, text string) (status int, body string)) {
		http.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) {
			mu.Lock()
			defer mu.Unlock()
			if id := r.PathValue("id"); id != "" && notes[id] == "" {
				http.NotFound(w, r)
				return
			}
			status, body := answer(r.PathValue("id"), r.FormValue("text"))
			w.WriteHeader(status)
			fmt.Fprintln(w, body)
		})
	}
	handle("GET /{$}", func(_, _ string) (int, string) { return http.StatusOK, fmt.Sprint(notes) })
	handle("GET /notes/{id}", func(id, _ string) (int, string) { return http.StatusOK, notes[id] })
	handle("POST /notes", func(_, text string) (int, string) {
		made++
		notes[strconv.Itoa(made)] = text
		return http.StatusCreated, strconv.Itoa(made)
	})
	handle("PUT /notes/{id}", func(id, text string) (int, string) {
		notes[id] = text
		return http.StatusOK, text
	})
	handle("POST /notes/{id}/delete", func(id, _ string) (int, string) {
		if !strings.Contains(string(source), "mended") {
			return http.StatusInternalServerError, "no such column: note_id"
		}
		delete(notes, id)
		return http.StatusOK, "deleted"
	})
	log.Fatal(http.ListenAndServe("127.0.0.1:"+os.Getenv("PORT"), nil))
}

// request is the program "request METHOD PATH [FORM]", which calls $RALPH_QA_URL.
// It prints the answer, and exits 1 if that is an error.
func request() {
	form := strings.NewReader(strings.Join(os.Args[3:], "&"))
	r, err := http.NewRequestWithContext(context.Background(), os.Args[1], os.Getenv("RALPH_QA_URL")+os.Args[2], form)
	if err != nil {
		log.Fatal(err)
	}
	r.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	response, err := http.DefaultClient.Do(r)
	if err != nil {
		log.Fatal(err)
	}
	_, _ = io.Copy(os.Stdout, response.Body)
	if _ = response.Body.Close(); response.StatusCode >= http.StatusBadRequest {
		os.Exit(1)
	}
}
