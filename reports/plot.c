#include "reports/plot.h"
#include "reports/text.h"

#include <math.h>
#include <stdarg.h>
#include <string.h>

enum {
    WIDTH = 900,
    HEIGHT = 420,
    LEFT = 76,
    RIGHT = 640, /* the legend stands beyond this */
    TOP = 44,
    BOTTOM = 366
};

/* Okabe and Ito's palette, which survives colour blindness, and four more. */
static const char *const palette[SERIES_MAX] = {"#d55e00", "#0072b2", "#009e73", "#cc79a7",
                                                "#e69f00", "#56b4e9", "#000000", "#7b3294",
                                                "#8c510a", "#a6a600", "#01665e", "#777777"};

/* In powers of ten, on a logarithmic axis. */
struct scale {
    bool logarithmic;
    double low, high, step;
    double from, to; /* pixels */
};

void plot_series(struct plot *plot, enum stroke stroke, const char *format, ...)
{
    va_list arguments;

    if (plot->count == SERIES_MAX)
        return;

    struct series *series = &plot->series[plot->count++];
    series->stroke = stroke;
    series->count = 0;
    va_start(arguments, format);
    vsnprintf(series->label, sizeof series->label, format, arguments);
    va_end(arguments);
}

static bool can_show(struct axis axis, double value)
{
    return isfinite(value) && (!axis.logarithmic || value > 0);
}

void plot_point(struct plot *plot, double x, double y)
{
    struct series *series = &plot->series[plot->count - 1];

    if (series->count == POINTS_MAX || !can_show(plot->x, x) || !can_show(plot->y, y))
        return;
    series->x[series->count] = x;
    series->y[series->count++] = y;
}

static struct scale fit(const struct plot *plot, bool vertical, bool logarithmic)
{
    struct scale scale = {logarithmic,           INFINITY, -INFINITY, 1, vertical ? BOTTOM : LEFT,
                          vertical ? TOP : RIGHT};

    for (const struct series *series = plot->series; series < plot->series + plot->count;
         series++) {
        for (size_t i = 0; i < series->count; i++) {
            const double margin = series->stroke == STROKE_BARS && !vertical ? 0.5 : 0;
            double value = vertical ? series->y[i] : series->x[i];

            value = scale.logarithmic ? log10(value) : value;
            scale.low = fmin(scale.low, value - margin);
            scale.high = fmax(scale.high, value + margin);
        }
    }
    if (!(scale.high > scale.low)) {
        scale.low = isfinite(scale.low) ? scale.low - 0.5 : 0;
        scale.high = scale.low + 1;
    }
    const double rough = (scale.high - scale.low) / 8;
    const double power = pow(10, floor(log10(rough)));

    scale.step = power * (rough <= power       ? 1
                          : rough <= 2 * power ? 2
                          : rough <= 5 * power ? 5
                                               : 10);
    if (scale.logarithmic) /* a third of a decade stands for 1, 2 and 5 */
        scale.step = scale.high - scale.low < 2.5 ? 1.0 / 3 : fmax(scale.step, 1);
    const double margin = (scale.high - scale.low) / 50;
    scale.low -= scale.low == 0 && !scale.logarithmic ? 0 : margin;
    scale.high += margin;
    return scale;
}

/* Less than a decade would have a tick or two. */
static struct scale choose_scale(const struct plot *plot, bool vertical)
{
    const struct scale scale = fit(plot, vertical, (vertical ? plot->y : plot->x).logarithmic);

    return scale.logarithmic && scale.high - scale.low < 1 ? fit(plot, vertical, false) : scale;
}

static double place(const struct scale *scale, double value)
{
    value = scale->logarithmic ? log10(value) : value;
    return scale->from +
           (scale->to - scale->from) * (value - scale->low) / (scale->high - scale->low);
}

static void write_label(FILE *out, double x, double y, const char *attributes, const char *text)
{
    fprintf(out, "<text x=\"%.1f\" y=\"%.1f\" %s>", x, y, attributes);
    write_string(out, text, AS_XML);
    fputs("</text>\n", out);
}

static struct numeral tick_text(double value)
{
    static const char *const suffixes[] = {"", "k", "M", "G", "T"};
    struct numeral numeral;
    int thousands = 0;

    while (fabs(value) >= 999.5 && fabs(value) < 1e15) {
        value /= 1000;
        thousands++;
    }
    snprintf(numeral.text, sizeof numeral.text, "%g%s", value, suffixes[thousands]);
    return numeral;
}

static void write_ticks(FILE *out, const struct scale *scale, bool vertical)
{
    for (long tick = lround(ceil(scale->low / scale->step));
         (double)tick * scale->step <= scale->high; tick++) {
        const double position = (double)tick * scale->step;
        const double decade = pow(10, floor(position + 0.01));
        const double value =
            scale->logarithmic ? decade * round(pow(10, position) / decade) : position;
        const double at = place(scale, value);

        if ((at - scale->from) * (at - scale->to) > 0)
            continue;
        if (vertical) {
            fprintf(out, "<path d=\"M%d %.1fH%d\" stroke=\"#e4e8ec\"/>", LEFT, at, RIGHT);
            write_label(out, LEFT - 8, at + 4, "text-anchor=\"end\"", tick_text(value).text);
        } else {
            fprintf(out, "<path d=\"M%.1f %dV%d\" stroke=\"#e4e8ec\"/>", at, TOP, BOTTOM);
            write_label(out, at, BOTTOM + 18, "text-anchor=\"middle\"", tick_text(value).text);
        }
    }
}

static void open_path(FILE *out, enum stroke stroke, const char *colour, double bar)
{
    static const char *const styles[] = {[STROKE_LINE] = "stroke-linejoin=\"round\"",
                                         [STROKE_GUIDE] = "stroke-dasharray=\"5 4\"",
                                         [STROKE_DOTS] = "stroke-linecap=\"round\"",
                                         [STROKE_BARS] = "stroke-opacity=\".6\""};
    const double widths[] = {2.2, 1.5, 8, bar};

    fprintf(out, "<path fill=\"none\" stroke=\"%s\" stroke-width=\"%.1f\" %s d=\"", colour,
            widths[stroke], styles[stroke]);
}

static void write_series(FILE *out, const struct series *series, const char *colour,
                         const struct scale *x, const struct scale *y)
{
    open_path(out, series->stroke, colour, 0.8 * (RIGHT - LEFT) / (x->high - x->low));
    for (size_t i = 0; i < series->count; i++) {
        const bool joined = i > 0 && series->stroke <= STROKE_GUIDE;

        fprintf(out, "%c%.1f %.1f", joined ? 'L' : 'M', place(x, series->x[i]),
                place(y, series->y[i]));
        if (series->stroke == STROKE_BARS)
            fprintf(out, "V%d", BOTTOM);
        else if (series->stroke == STROKE_DOTS)
            fputs("h.01", out);
    }
    fputs("\"/>\n", out);
}

void write_plot(FILE *out, const struct plot *plot)
{
    const struct scale x = choose_scale(plot, false);
    const struct scale y = choose_scale(plot, true);
    int legend = TOP + 8;
    size_t colours = 0;

    fprintf(out,
            "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%d\" height=\"%d\" "
            "viewBox=\"0 0 %d %d\" role=\"img\" font-family=\"system-ui,sans-serif\" "
            "font-size=\"13\" fill=\"#1c2128\">\n<title>",
            WIDTH, HEIGHT, WIDTH, HEIGHT);
    write_string(out, plot->title, AS_XML);
    fputs("</title>\n<rect width=\"100%\" height=\"100%\" fill=\"#fff\"/>\n", out);
    write_label(out, LEFT, 24, "font-size=\"16\" font-weight=\"600\"", plot->title);
    write_ticks(out, &x, false);
    write_ticks(out, &y, true);
    fprintf(out, "<path d=\"M%d %dV%dH%d\" fill=\"none\" stroke=\"#656d76\"/>\n", LEFT, TOP, BOTTOM,
            RIGHT);
    write_label(out, (LEFT + RIGHT) / 2.0, BOTTOM + 42, "text-anchor=\"middle\"", plot->x.label);
    write_label(out, -(TOP + BOTTOM) / 2.0, 18, "text-anchor=\"middle\" transform=\"rotate(-90)\"",
                plot->y.label);
    for (const struct series *series = plot->series; series < plot->series + plot->count;
         series++) {
        const char *colour = series->stroke == STROKE_GUIDE ? "#656d76" : palette[colours++];

        write_series(out, series, colour, &x, &y);
        if (series->label[0] == '\0')
            continue;
        open_path(out, series->stroke, colour, 12);
        fprintf(out, "M%d %dh%s\"/>", RIGHT + (series->stroke == STROKE_DOTS ? 25 : 14), legend,
                series->stroke == STROKE_DOTS ? ".01" : "22");
        write_label(out, RIGHT + 42, legend + 4, "font-size=\"12\"", series->label);
        legend += 22;
    }
    fputs("</svg>\n", out);
}
