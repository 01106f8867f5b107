package gitflow

import (
	"context"
	"errors"
	"slices"
)

// customs are how the user's repository wants a commit made.
type customs struct {
	// messages are to be tried in order.
	messages []string
	// options are git's, for running the user's hooks, and sign are those of git commit-tree.
	options, sign []string
	hooked        bool
}

// learnCustoms fills in the commit's, and changes nothing else.
func (c *committing) learnCustoms(ctx context.Context, say words) error {
	committer := c.w.Tree.Repo().Committer()
	var errs [4]error
	c.messages, errs[0] = c.wordings(ctx, say)
	c.options, errs[1] = committer.Options(ctx)
	c.hooked, errs[2] = committer.HasHooks(ctx, c.w.Tree, c.options)
	c.sign, errs[3] = committer.SignOptions(ctx)
	return errors.Join(errs[:]...)
}

// wordings returns the messages to try, in order.
func (c *committing) wordings(ctx context.Context, say words) ([]string, error) {
	place := c.w.Job.Place
	message := func(subject, body string) string {
		return c.w.message(subject, body, append(slices.Clone(place.Waiting), place.Credit)...)
	}
	if template := place.Settings.Subject; template != "" {
		return []string{message(say.configured(template))}, nil
	}
	subjects, err := c.w.Tree.Repo().Committer().Subjects(ctx, place.Base)
	if followConvention(subjects) {
		return []string{message(say.conventional())}, err
	}
	return slices.Compact([]string{message(say.plain()), message(say.conventional())}), err
}
