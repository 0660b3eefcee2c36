#include <algorithm>
#include <cmath>
#include <string_view>

#include "bench/report.h"

namespace fusenorm::bench {
namespace {

// In pixels.
constexpr int kWidth = 900;
constexpr int kMargin = 16;
constexpr int kLine = 15;
constexpr int kAxisLeft = 290;
constexpr int kAxisRight = kWidth - 2 * kMargin;

// Told apart by colour-blind readers too. The last is scalar's.
constexpr const char* kColours[] = {"#0072b2", "#e69f00", "#009e73", "#cc79a7", "#888888"};

const char* Colour(const Method& method, size_t column) {
  constexpr size_t kLast = std::size(kColours) - 1;
  return kColours[IsScalar(method.targets[column]) ? kLast : column % kLast];
}

// Logarithmic, between two powers of two.
struct Axis {
  int least_power = 0;
  int most_power = 1;

  void Include(double ratio) {
    least_power = std::min(least_power, static_cast<int>(std::floor(std::log2(ratio))));
    most_power = std::max(most_power, static_cast<int>(std::ceil(std::log2(ratio))));
  }
  double X(double power) const {
    return kAxisLeft +
           (kAxisRight - kAxisLeft) * (power - least_power) / (most_power - least_power);
  }
};

class Canvas {
 public:
  explicit Canvas(std::ostream& out) : out_(out) {}

  void Text(double x, int y, std::string_view text, const char* attributes = "") {
    out_ << "<text x='" << x << "' y='" << y + 4 << "' " << attributes << '>';
    for (const char c : text) {
      if (c == '&' || c == '<') {
        out_ << "&#" << int{c} << ';';
      } else {
        out_ << c;
      }
    }
    out_ << "</text>\n";
  }
  void Line(double x1, int y1, double x2, int y2, const char* colour) {
    out_ << "<path d='M" << x1 << ' ' << y1 << 'L' << x2 << ' ' << y2 << "' stroke='" << colour
         << "'/>\n";
  }
  void Dot(double x, int y, const char* colour) {
    out_ << "<circle cx='" << x << "' cy='" << y << "' r='4' fill='" << colour << "'/>\n";
  }

 private:
  std::ostream& out_;
};

void DrawKey(Canvas& canvas, const Method& method, int y) {
  int x = kAxisLeft;
  for (size_t i = 0; i < method.targets.size(); ++i) {
    const TargetInfo& target = method.targets[i];
    const std::string label = std::string(target.name) + (target.supported ? "" : " (unsupported)");
    canvas.Dot(x, y, Colour(method, i));
    canvas.Text(x + 9, y, label);
    x += 24 + 6 * static_cast<int>(label.size());
  }
}

void DrawHeading(Canvas& canvas, const Axis& axis, const std::string& section, int y) {
  canvas.Text(kMargin, y, section, "font-weight='bold'");
  for (int power = axis.least_power; power <= axis.most_power; ++power) {
    const std::string tick = (power < 0 ? "1/" : "") + std::to_string(1 << std::abs(power));
    canvas.Text(axis.X(power), y, tick, "text-anchor='middle' fill='#666666'");
  }
}

void DrawRow(Canvas& canvas, const Axis& axis, const Method& method, const Measured& measured,
             int y) {
  canvas.Text(kMargin + 10, y, Name(measured.row->dtype));
  canvas.Text(kMargin + 48, y, Name(measured.row->layout));
  canvas.Text(kMargin + 104, y, measured.row->size);
  canvas.Line(kAxisLeft, y, kAxisRight, y, "#eeeeee");
  for (int power = axis.least_power; power <= axis.most_power; ++power) {
    canvas.Line(axis.X(power), y - kLine / 2, axis.X(power), y + kLine - kLine / 2,
                power == 0 ? "#000000" : "#dddddd");
  }
  for (size_t i = measured.targets.size(); i-- > 0;) {  // the best on top
    if (const std::optional<Timing>& timing = measured.targets[i]) {
      canvas.Dot(axis.X(std::log2(measured.TimesFloor(*timing))), y, Colour(method, i));
    }
  }
}

}  // namespace

void WritePlot(const std::vector<Measured>& results, const Method& method, std::ostream& out) {
  const auto opens_section = [&](size_t i) {
    return i == 0 || results[i].row->Section() != results[i - 1].row->Section();
  };
  Axis axis;
  int lines = 6;
  for (size_t i = 0; i < results.size(); ++i) {
    lines += opens_section(i) ? 3 : 1;
    for (const std::optional<Timing>& timing : results[i].targets) {
      if (timing) axis.Include(results[i].TimesFloor(*timing));
    }
  }

  out << "<svg xmlns='http://www.w3.org/2000/svg' width='" << kWidth << "' height='"
      << lines * kLine << "' font-family='sans-serif' font-size='11'>\n"
      << "<rect width='100%' height='100%' fill='#ffffff'/>\n";
  Canvas canvas(out);
  canvas.Text(kMargin, kLine + 3, "Time as a multiple of the memory floor (less is better)",
              "font-size='15' font-weight='bold'");
  canvas.Text(kMargin, 2 * kLine + 8, DescribeMachine(method));
  int y = 4 * kLine;
  DrawKey(canvas, method, y);
  for (size_t i = 0; i < results.size(); ++i) {
    if (opens_section(i)) DrawHeading(canvas, axis, results[i].row->Section(), y += 2 * kLine);
    DrawRow(canvas, axis, method, results[i], y += kLine);
  }
  out << "</svg>\n";
}

}  // namespace fusenorm::bench
