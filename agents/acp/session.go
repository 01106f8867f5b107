package acp

import (
	"cmp"
	"context"
	"encoding/base64"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"sync/atomic"
	"time"

	sdk "github.com/coder/acp-go-sdk"

	"github.com/ralphfactory/ralph-factory/agents"
	"github.com/ralphfactory/ralph-factory/agents/internal/headless"
	"github.com/ralphfactory/ralph-factory/escalation"
	"github.com/ralphfactory/ralph-factory/meter"
)

// greetingTimeout leaves time for an agent that is installed as it starts.
const greetingTimeout = 3 * time.Minute

// session makes the client's requests, one after another.
type session struct {
	task  agents.Task
	model string
	turn  *turn
	conn  *sdk.Connection

	// agent is how it described itself, or nil before it has.
	agent *sdk.InitializeResponse
	// asked is the method of the last request.
	asked string
	// refusal is the agent's answer to it, if that was an error. The SDK makes its own errors look the same.
	refusal atomic.Pointer[sdk.RequestError]
	// cancelled reports that the conversation was cut short from this side.
	cancelled bool
}

// opened is the answer to any of the three requests that open a session.
type opened struct {
	ID      sdk.SessionId             `json:"sessionId"`
	Options []sdk.SessionConfigOption `json:"configOptions"`
	// Models is what agents gave before the protocol had options.
	Models struct{ CurrentModelID string }
}

func request[T any](ctx context.Context, s *session, method string, params any) (T, error) {
	s.asked = method
	s.refusal.Store(nil)
	return sdk.SendRequest[T](s.conn, ctx, method, params)
}

// converse returns nil if the agent ended its turn in the ordinary way.
func (s *session) converse(ctx context.Context) error {
	if err := s.greet(ctx); err != nil {
		return err
	}
	prompt, err := s.prompt()
	if err != nil {
		return failed(escalation.Setup, "%v", err)
	}
	o, earlier, err := s.open(ctx)
	if err != nil {
		return err
	}
	model, err := s.chooseModel(ctx, o)
	if err = cmp.Or(err, ctx.Err()); err != nil {
		return err
	}

	s.turn.begin(agents.Conversation{ID: string(o.ID), Reported: earlier}, model, s.agent.AgentInfo)
	uncancelled := context.WithoutCancel(ctx)
	defer context.AfterFunc(ctx, func() {
		// An agent that does not get this is ended after the grace.
		_ = s.conn.SendNotification(uncancelled, sdk.AgentMethodSessionCancel, sdk.CancelNotification{SessionId: o.ID})
	})()
	response, err := request[sdk.PromptResponse](uncancelled, s, sdk.AgentMethodSessionPrompt, sdk.PromptRequest{SessionId: o.ID, Prompt: prompt})
	if err != nil {
		return err
	}
	s.turn.countTokens(response)
	if ctx.Err() != nil { // Some agents say end_turn after a cancellation.
		return stopped(sdk.StopReasonCancelled)
	}
	return stopped(response.StopReason)
}

// greet offers no files and no terminal, so the agent uses its own tools.
func (s *session) greet(ctx context.Context) error {
	waiting, cancel := context.WithTimeout(ctx, greetingTimeout)
	defer cancel()
	hello := sdk.InitializeRequest{ProtocolVersion: sdk.ProtocolVersionNumber}
	agent, err := request[sdk.InitializeResponse](waiting, s, sdk.AgentMethodInitialize, hello)
	switch {
	case ctx.Err() != nil:
		return ctx.Err()
	case waiting.Err() != nil:
		return failed(escalation.Setup, "the ACP agent gave no answer in %v\n%s", greetingTimeout, checkStart)
	case err != nil:
		return err
	case agent.ProtocolVersion != hello.ProtocolVersion:
		return failed(escalation.Setup, "the agent speaks version %d of ACP, and the factory version %d", agent.ProtocolVersion, hello.ProtocolVersion)
	}
	s.agent = &agent
	return nil
}

// open carries on the task's conversation if it can, and then returns the usage already reported for that.
func (s *session) open(ctx context.Context) (o opened, earlier meter.Usage, err error) {
	can := s.agent.AgentCapabilities
	servers := []sdk.McpServer{}
	for _, server := range s.task.Servers {
		stdio := sdk.McpServerStdio{Name: server.Name, Command: server.Program, Args: append([]string{}, server.Args...), Env: []sdk.EnvVariable{}}
		servers = append(servers, sdk.McpServer{Stdio: &stdio})
	}
	var folders []string
	if can.SessionCapabilities.AdditionalDirectories != nil {
		folders = []string{s.task.Scratch}
	}

	if c := s.task.Conversation; c != nil && (can.LoadSession || can.SessionCapabilities.Resume != nil) {
		// The two take the same parameters, and only loading replays the history.
		method := sdk.AgentMethodSessionLoad
		if can.SessionCapabilities.Resume != nil {
			method = sdk.AgentMethodSessionResume
		}
		params := sdk.LoadSessionRequest{SessionId: sdk.SessionId(c.ID), Cwd: s.task.Dir, McpServers: servers, AdditionalDirectories: folders}
		o, err = request[opened](ctx, s, method, params)
		if err == nil || ctx.Err() != nil {
			o.ID = params.SessionId
			return o, c.Reported, err
		}
		fmt.Fprintf(s.task.Log, "--- the ACP agent could not carry on the conversation %s; starting afresh\n", c.ID)
	}
	o, err = request[opened](ctx, s, sdk.AgentMethodSessionNew, sdk.NewSessionRequest{Cwd: s.task.Dir, McpServers: servers, AdditionalDirectories: folders})
	return o, meter.Usage{}, err
}

// methodSetModel goes with [opened.Models].
const methodSetModel = "session/set_model"

// chooseModel returns the model that the session will use, or "" if that is not known.
func (s *session) chooseModel(ctx context.Context, o opened) (string, error) {
	current := o.Models.CurrentModelID
	method, params := methodSetModel, any(map[string]any{"sessionId": o.ID, "modelId": s.model})
	for _, option := range o.Options {
		if choice := option.Select; choice != nil && choice.Category != nil && *choice.Category == sdk.SessionConfigOptionCategoryModel {
			current, method = string(choice.CurrentValue), sdk.AgentMethodSessionSetConfigOption
			params = sdk.SetSessionConfigOptionValueId{SessionId: o.ID, ConfigId: choice.Id, Value: sdk.SessionConfigValueId(s.model)}
			break
		}
	}
	if s.model == "" || s.model == current {
		return current, nil
	}
	_, err := request[any](ctx, s, method, params)
	return s.model, err
}

func (s *session) prompt() ([]sdk.ContentBlock, error) {
	blocks := []sdk.ContentBlock{sdk.TextBlock(headless.NoCommand(s.task.Prompt))}
	can := s.agent.AgentCapabilities.PromptCapabilities
	for _, attachment := range s.task.Attachments {
		path, mime, image := string(attachment), attachment.MIMEType(), attachment.Media() == agents.Image
		uri := (&url.URL{Scheme: "file", Path: path}).String()
		if image && !can.Image || !image && !can.EmbeddedContext {
			blocks = append(blocks, sdk.ResourceLinkBlock(filepath.Base(path), uri)) // Every agent takes these.
			continue
		}
		content, err := os.ReadFile(path)
		if err != nil {
			return nil, err
		}
		if data := base64.StdEncoding.EncodeToString(content); image {
			blocks = append(blocks, sdk.ImageBlock(data, mime))
		} else {
			blob := &sdk.BlobResourceContents{Uri: uri, MimeType: &mime, Blob: data}
			blocks = append(blocks, sdk.ResourceBlock(sdk.EmbeddedResourceResource{BlobResourceContents: blob}))
		}
	}
	return blocks, nil
}
