package github

import (
	"cmp"
	"context"
	"slices"

	"github.com/ralphfactory/ralph-factory/internal/forge"
)

type review struct {
	comment
	URL, State                string
	AuthorCanPushToRepository bool
	Comments                  page[lineComment]
}

type lineComment struct {
	Body, Path, DiffHunk string
	Line, OriginalLine   int
	IsMinimized          bool
	ReplyTo              *struct{ ID string }
}

var (
	reviewComments = connection[lineComment]{"PullRequestReview", "comments", "first: 100", "body path diffHunk line originalLine isMinimized replyTo {id}"}
	pullReviews    = connection[review]{"PullRequest", "reviews", "first: 100", commentFields + " url state authorCanPushToRepository " + reviewComments.first()}
)

// requests returns the reviews that ask for changes, less those that are dismissed, or whose authors have approved since.
// Each also gets the comments on lines that were made since the one before. Only people with write access can edit others' reviews.
func (c *client) requests(ctx context.Context, at place, p pull) (standing []forge.Review, _ error) {
	reviews, err := pullReviews.all(ctx, c, at.host, p.ID, p.Reviews)
	if err != nil {
		return nil, err
	}
	var remarks []forge.Comment
	for i, r := range reviews {
		approved := slices.ContainsFunc(reviews[i:], func(later review) bool { return later.Author == r.Author && later.State == "APPROVED" })
		if r.State != "CHANGES_REQUESTED" && r.State != "COMMENTED" || approved || r.IsMinimized || r.Author.Type != "User" || !r.AuthorCanPushToRepository {
			continue
		}
		lines, err := reviewComments.all(ctx, c, at.host, r.ID, r.Comments)
		if err != nil {
			return nil, err
		}
		// GitHub lets the login that opened a pull request only comment on it.
		own := r.State == "COMMENTED" && r.ViewerDidAuthor
		request := forge.Review{ID: r.ID, URL: r.URL, Author: r.Author.Login, Body: visible(r.Body)}
		for _, l := range lines {
			if !l.IsMinimized && (!own || l.ReplyTo == nil) { // Every reply in a thread makes a review of its own.
				request.Comments = append(request.Comments, forge.Comment{
					Author: r.Author.Login, Body: visible(l.Body), Path: l.Path, Line: cmp.Or(l.Line, l.OriginalLine), Hunk: l.DiffHunk,
				})
			}
		}
		if r.State == "COMMENTED" && !own {
			remarks = append(remarks, request.Comments...)
		} else if request.Body != "" || len(request.Comments)+len(remarks) > 0 {
			request.Comments, remarks = append(remarks, request.Comments...), nil
			standing = append(standing, request)
		}
	}
	return standing, nil
}
