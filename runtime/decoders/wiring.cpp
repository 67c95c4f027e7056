#include "runtime/decoders/wiring.hpp"

#include <algorithm>
#include <numeric>

namespace hugrun::decoders {
namespace {

/// Puts the rows of the matrix in order of band and then of degree, which keeps padding and mispredicted
/// loops rare. Returns the place of each.
template <class BandOf>
Indices arrange(const SparseMatrix& matrix, std::size_t width, BandOf band_of, Wiring::Side& side) {
    side.at.resize(matrix.rows());
    std::iota(side.at.begin(), side.at.end(), 0);
    std::ranges::stable_sort(side.at, {},
                             [&](Index row) { return std::pair(band_of(row), matrix[row].size()); });
    Indices places(matrix.rows());
    for (std::size_t first = 0; first < places.size(); first += width) {
        std::size_t degree = 0;
        for (std::size_t place = first; place < std::min(first + width, places.size()); ++place) {
            places[side.at[place]] = place;
            degree = std::max(degree, matrix[side.at[place]].size());
        }
        side.first_row.push_back(side.first_row.back() + degree);
    }
    side.at.resize(side.slices() * width, Wiring::kPadding);
    return places;
}

}  // namespace

Wiring::Wiring(const SparseMatrix& detectors_of, std::size_t width) {
    const SparseMatrix faults_of = detectors_of.transposed();
    const std::size_t band_size = width == 1 ? 64 : faults_of.rows() + 1;
    const auto band_of_detector = [&](Index detector) { return detector / band_size; };
    const auto band_of_fault = [&](Index fault) {
        return detectors_of[fault].empty() ? 0 : band_of_detector(detectors_of[fault].back());
    };
    const Indices detector_places = arrange(faults_of, width, band_of_detector, detectors);
    const Indices fault_places = arrange(detectors_of, width, band_of_fault, faults);

    detectors.edges.assign(detectors.first_row.back() * width, faults.at.size());
    faults.edges.assign(faults.first_row.back() * width, detectors.edges.size());
    const auto edge = [&](const Side& side, Index place, Index rank) {
        return (side.first_row[place / width] + rank) * width + place % width;
    };
    // A fault's edges are in the order of their detectors at any width, and so its sums round alike.
    Indices ranks(fault_places.size());
    for (Index detector = 0; detector < faults_of.rows(); ++detector) {
        for (Index rank = 0; const Index fault : faults_of[detector]) {
            const Index message = edge(detectors, detector_places[detector], rank++);
            detectors.edges[message] = fault_places[fault];
            faults.edges[edge(faults, fault_places[fault], ranks[fault]++)] = message;
        }
    }

    for (Index band = 0, end = 0; band <= faults_of.rows() / band_size; ++band) {
        while (end < faults.slices() && band_of_fault(faults.at[end * width]) == band) ++end;
        bands.push_back({static_cast<Index>(std::min((band + 1) * band_size, detectors.slices())), end});
    }
}

std::vector<float> Wiring::by_place(std::span<const float> values, float padding) const {
    const std::size_t count = faults.at.size() - std::ranges::count(faults.at, kPadding);
    std::vector<float> placed;
    for (; !values.empty(); values = values.subspan(count)) {
        for (const Index fault : faults.at) placed.push_back(fault == kPadding ? padding : values[fault]);
    }
    placed.push_back(padding);
    return placed;
}

}  // namespace hugrun::decoders
