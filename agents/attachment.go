package agents

import (
	"path/filepath"
	"strings"
)

// Media is a kind of attachment.
type Media string

// The kinds of attachment.
const (
	Image Media = "image"
	PDF   Media = "PDF"
	// File is any other file.
	File Media = "file"
)

// Delivery is how an agent takes an attachment.
type Delivery string

// The deliveries.
const (
	// Inline puts its content before the model with the prompt.
	Inline Delivery = "inline"
	// ByPath names it in the prompt, for the agent to open with its own tools.
	ByPath Delivery = "by path"
)

// Attachment is the absolute path of a file in the task's scratch folder. Its
// name contains only ASCII letters, digits, dots, hyphens and underscores.
type Attachment string

var mediaTypes = map[string]string{
	".gif": "image/gif", ".jpeg": "image/jpeg", ".jpg": "image/jpeg", ".png": "image/png", ".webp": "image/webp",
	".pdf": "application/pdf",
}

// MIMEType goes by the file's extension. It is "" for the kind [File].
func (a Attachment) MIMEType() string { return mediaTypes[strings.ToLower(filepath.Ext(string(a)))] }

// Media returns the attachment's kind.
func (a Attachment) Media() Media {
	switch t := a.MIMEType(); {
	case t == "":
		return File
	case strings.HasPrefix(t, "image/"):
		return Image
	default:
		return PDF
	}
}
