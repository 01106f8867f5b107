package beads

// Effect is what the Router has decided that an event does to one step. The
// journal keeps the decision and not its grounds, so a release with another
// policy still replays a journal as it happened.
//
// An event's restarts apply first, and then its other effects in order.
// A field that is zero changes nothing.
type Effect struct {
	Step string `json:"step"`
	// Restart has the step start over under its current definition. Its children
	// are cancelled, its Asks are closed, and a job that it has running is stale.
	Restart bool `json:"restart,omitempty"`
	// NewRound has the step's attempts counted afresh, and NewLoop its iterations.
	NewRound bool `json:"new_round,omitempty"`
	NewLoop  bool `json:"new_loop,omitempty"`
	// Next is what the step's next job does.
	Next Mode `json:"next,omitempty"`
	// Agent takes the place of the step's own agent.
	Agent string `json:"agent,omitempty"`
	// Reworks is how many reworks the step's rejections count as having caused.
	Reworks *int `json:"reworks,omitempty"`
	// Findings gives the step the findings that the event holds. With Restart
	// they replace the step's earlier findings, and otherwise they join them.
	Findings bool `json:"findings,omitempty"`
}
