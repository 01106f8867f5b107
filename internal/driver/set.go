package driver

import (
	"slices"
	"sync"
)

// pipelineSet holds ids in the order in which they were added. It is safe for concurrent use.
type pipelineSet struct {
	mu      sync.Mutex
	ordered []string
	members map[string]bool
}

func (s *pipelineSet) add(ids ...string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.members == nil {
		s.members = map[string]bool{}
	}
	for _, id := range ids {
		if !s.members[id] {
			s.ordered, s.members[id] = append(s.ordered, id), true
		}
	}
}

func (s *pipelineSet) has(id string) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.members[id]
}

func (s *pipelineSet) all() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.ordered)
}
