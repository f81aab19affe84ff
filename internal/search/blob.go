package search

import (
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"fmt"
	"hash/crc32"
	"os"
	"strings"

	"github.com/klauspost/compress/s2"
)

// A page's text lies outside bleve, which would map it into memory. Its blob is
// a run of frames: the links, the references, then each passage. A frame is a CRC-32 and an S2
// block, so one passage can be read and checked alone.

const linksFrame, referencesFrame, firstPassageFrame = 0, 1, 2

var errDamaged = errors.New("a page's stored text is damaged")

// encodeBlob returns the blob and where each frame ends.
func encodeBlob(c Content) (blob []byte, ends []uint32) {
	add := func(text string) {
		block := s2.Encode(nil, []byte(text))
		blob = append(binary.BigEndian.AppendUint32(blob, crc32.ChecksumIEEE(block)), block...)
		ends = append(ends, uint32(len(blob)))
	}
	if len(c.Links) > 0 || len(c.passages) > 0 {
		add(strings.Join(c.Links, "\n"))
		var lines strings.Builder
		for _, r := range c.references {
			fmt.Fprintf(&lines, "%s\t%s\t%t\t%s\n", r.path, r.text, r.entry, r.group)
		}
		add(lines.String())
	}
	for _, p := range c.passages {
		add(strings.Join([]string{p.anchor, p.heading, p.above, strings.Join(p.names, "\t"), p.text, p.markdown}, "\n"))
	}
	return blob, ends
}

// blobName changes with the content, so that after a crash a record finds its
// own text or none.
func blobName(path string, blob []byte) string {
	if len(blob) == 0 {
		return ""
	}
	hash := sha256.New()
	hash.Write([]byte(path))
	hash.Write(blob)
	return hex.EncodeToString(hash.Sum(nil)[:16]) + ".text"
}

func (e *engine) readFrame(page *entry, number int) (string, error) {
	var start uint32
	if number > 0 {
		start = page.Ends[number-1]
	}
	frame := make([]byte, page.Ends[number]-start)
	if e.folder == nil {
		copy(frame, page.blob[start:])
	} else {
		file, err := os.Open(e.folder.blobPath(page.Blob))
		if errors.Is(err, os.ErrNotExist) {
			return "", errDamaged
		} else if err != nil {
			return "", err
		}
		defer file.Close()
		if _, err := file.ReadAt(frame, int64(start)); err != nil {
			return "", errDamaged
		}
	}
	if binary.BigEndian.Uint32(frame) != crc32.ChecksumIEEE(frame[crc32.Size:]) {
		return "", errDamaged
	}
	text, err := s2.Decode(nil, frame[crc32.Size:])
	return string(text), err
}

func (e *engine) readLinks(page *entry) ([]string, error) {
	if len(page.Ends) == 0 {
		return nil, nil
	}
	links, err := e.readFrame(page, linksFrame)
	return strings.Fields(links), err
}

func (e *engine) readReferences(page *entry) (references []reference, err error) {
	if len(page.Ends) == 0 {
		return nil, nil
	}
	frame, err := e.readFrame(page, referencesFrame)
	for line := range strings.SplitSeq(frame, "\n") {
		if f := strings.SplitN(line, "\t", 4); len(f) == 4 {
			references = append(references, reference{path: f[0], text: f[1], entry: f[2] == "true", group: f[3]})
		}
	}
	return references, err
}

func (e *engine) readPassage(page *entry, number int) (passage, error) {
	frame, err := e.readFrame(page, firstPassageFrame+number)
	var p passage
	var names string
	for _, field := range []*string{&p.anchor, &p.heading, &p.above, &names, &p.text} {
		*field, frame, _ = strings.Cut(frame, "\n")
	}
	if p.markdown = frame; names != "" {
		p.names = strings.Split(names, "\t")
	}
	return p, err
}
