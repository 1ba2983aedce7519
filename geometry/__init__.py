"""What algorithms and indices share: neighbours, spanning trees and pairwise passes."""
