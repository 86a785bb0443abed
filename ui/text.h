#pragma once

#include <QColor>
#include <QLabel>
#include <QPalette>
#include <QString>
#include <string_view>

#include "core/tables/table.h"

namespace rafter::ui {

inline QString text(std::string_view utf8) {
  return QString::fromUtf8(utf8.data(), static_cast<qsizetype>(utf8.size()));
}

// Qt guesses whether a tooltip is markup. This makes sure that a user's text stays text.
inline QString tooltip(std::string_view utf8) {
  return "<qt>" + text(utf8).toHtmlEscaped().replace('\n', "<br>") + "</qt>";
}

inline bool is_dark(const QPalette& palette) { return palette.base().color().lightness() < 128; }

inline QColor colour_of(Tone tone, const QPalette& palette) {
  const bool dark = is_dark(palette);
  if (tone == Tone::good) return {dark ? 0x4ac26bU : 0x1a7f37U};
  if (tone == Tone::bad) return {dark ? 0xff8182U : 0xcf222eU};
  if (tone == Tone::faint) return {dark ? 0xa0a8b2U : 0x59636eU};
  return palette.text().color();
}

// A wrapping label that never reads its text as markup.
inline QLabel* plain_label(const QString& content = {}, Tone tone = Tone::plain) {
  auto* label = new QLabel(content);
  label->setTextFormat(Qt::PlainText);
  label->setWordWrap(true);
  label->setTextInteractionFlags(Qt::TextSelectableByMouse);
  if (tone != Tone::plain) {
    QPalette palette = label->palette();
    palette.setColor(QPalette::WindowText, colour_of(tone, palette));
    label->setPalette(palette);
    label->setForegroundRole(QPalette::WindowText);
  }
  return label;
}

inline void embolden(QWidget& widget, double scale = 1) {
  QFont font = widget.font();
  font.setBold(true);
  font.setPointSizeF(font.pointSizeF() * scale);
  widget.setFont(font);
}

}  // namespace rafter::ui
