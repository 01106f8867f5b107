package proc

import "sync"

// Peers lets one owner's commands run side by side. One that ends while another
// runs takes only its own process group with it; the last takes everything.
// The zero value is ready for use, and nil stands for a command that runs alone.
type Peers struct {
	mu      sync.Mutex
	running int
	// shared is set once two have run at once, until none does.
	shared bool
}

func (p *Peers) join() {
	if p != nil {
		p.mu.Lock()
		defer p.mu.Unlock()
		p.running++
		p.shared = p.running > 1
	}
}

// leave ends what must end with a command, whose pid is 0 if it never started.
func (p *Peers) leave(c Command, born birth) error {
	group := born.pid
	if p != nil {
		p.mu.Lock()
		p.running--
		if p.running > 0 {
			p.mu.Unlock()
			return end(family{group: group}, c.Hurry)
		}
		defer p.mu.Unlock() // Held, or a command that starts now would be ended too.
		if p.shared {
			born = birth{} // What the others have left may be older.
		}
	}
	return end(family{owners: []Owner{c.Owner}, group: group, eldest: born}, c.Hurry)
}
