package router

import (
	"github.com/ralphfactory/ralph-factory/internal/engine/fold"
	"github.com/ralphfactory/ralph-factory/internal/engine/protocol"
)

// view answers [protocol.Request.View].
func (r *Router) view(query []byte) (any, error) {
	offers := r.core.synced().Offers
	unmet := func(p *fold.Pipeline, b *fold.Bead) string {
		if !r.core.pooled {
			return ""
		}
		return protocol.Unmet(p, b, offers)
	}
	return r.opts.View(r.core.state, unmet, query)
}
