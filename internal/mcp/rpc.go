package mcp

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strconv"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
)

const (
	// maxRequestBytes is many times the longest call, with its client's metadata.
	maxRequestBytes = 64 << 10
	// maxBatch messages may come in one request, which revision 2025-03-26 allows.
	maxBatch = 10
)

// codeTooMany is ours, so it lies outside the range that JSON-RPC reserves (MCP 2026-07-28, Error Codes).
const codeTooMany = http.StatusTooManyRequests

func (s *Server) serveMCP(w http.ResponseWriter, r *http.Request) {
	body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, maxRequestBytes))
	tooMany := func(w http.ResponseWriter, status int, message string) {
		writeRPCError(w, status, idOf(body), codeTooMany, message)
	}
	if s.limited(w, r, tooMany) {
		return
	}
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
		writeRPCError(w, http.StatusRequestEntityTooLarge, nil, jsonrpc.CodeInvalidRequest, fmt.Sprintf("A request may have %d bytes at most.", maxRequestBytes))
		return
	} else if err != nil || !json.Valid(body) {
		writeRPCError(w, http.StatusBadRequest, nil, jsonrpc.CodeParseError, "The request's body is not whole JSON.")
		return
	}
	// Each message of a batch counts, or batches would get round the rate limit.
	var batch []json.RawMessage
	if json.Unmarshal(body, &batch) == nil {
		if len(batch) == 0 || len(batch) > maxBatch {
			writeRPCError(w, http.StatusBadRequest, nil, jsonrpc.CodeInvalidRequest, fmt.Sprintf("A batch must have from 1 to %d messages.", maxBatch))
			return
		}
		for range len(batch) - 1 {
			if s.limited(w, r, tooMany) {
				return
			}
		}
	} else if _, err := jsonrpc.DecodeMessage(body); err != nil {
		writeRPCError(w, http.StatusBadRequest, idOf(body), jsonrpc.CodeInvalidRequest, "The body is not a JSON-RPC 2.0 message.")
		return
	}

	r = r.Clone(r.Context())
	r.Body = io.NopCloser(bytes.NewReader(body))
	// The SDK insists that clients take streams too, though tools answer in JSON.
	r.Header.Set("Accept", "application/json, text/event-stream")
	s.transport.ServeHTTP(w, r)
}

// limited counts a request against its client, and answers it if it is one too many.
func (s *Server) limited(w http.ResponseWriter, r *http.Request, refuse func(http.ResponseWriter, int, string)) bool {
	seconds := s.cfg.Limiter.take(s.cfg.ClientIP(r))
	if seconds > 0 {
		w.Header().Set("Retry-After", strconv.Itoa(seconds))
		refuse(w, http.StatusTooManyRequests, fmt.Sprintf("Too many requests. Wait %d s, then make at most %d a second.", seconds, clientRate))
	}
	return seconds > 0
}

// idOf returns a message's ID, or nil if it has none that can be read.
func idOf(body []byte) json.RawMessage {
	var message struct{ ID json.RawMessage }
	if json.Unmarshal(body, &message) != nil || bytes.IndexAny(message.ID, `"-0123456789`) != 0 {
		return nil
	}
	return message.ID
}

// writeRPCError leaves out an unknown ID, since MCP allows no null there.
func writeRPCError(w http.ResponseWriter, status int, id json.RawMessage, code int64, message string) {
	writeJSON(w, status, "application/json", mustMarshal(struct {
		Version string          `json:"jsonrpc"`
		ID      json.RawMessage `json:"id,omitempty"`
		Error   jsonrpc.Error   `json:"error"`
	}{"2.0", id, jsonrpc.Error{Code: code, Message: message}}))
}
